require("./native.js").install();
