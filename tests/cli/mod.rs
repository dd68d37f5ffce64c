//! Setting up, screens, the page, the MCP server and the manual.

pub mod browser;
mod init;
mod manual;
mod mcp;
mod page;
mod report;
mod screens;
mod waiting;
mod web;
