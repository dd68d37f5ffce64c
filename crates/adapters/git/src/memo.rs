//! The last few answers to a question that one command asks git again and again.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

const MAX_ANSWERS: usize = 8;

#[derive(Debug)]
pub struct Memo<Question, Answer>(Mutex<VecDeque<(Question, Answer)>>);

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Question: PartialEq, Answer: Clone> Memo<Question, Answer> {
    pub fn get(&self, question: &Question) -> Option<Answer> {
        let answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answers.iter().find(|(asked, _)| asked == question).map(|(_, answer)| answer.clone())
    }

    /// Gives the answer back.
    pub fn put(&self, question: Question, answer: Answer) -> Answer {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answers.truncate(MAX_ANSWERS - 1);
        answers.push_front((question, answer.clone()));
        answer
    }
}
