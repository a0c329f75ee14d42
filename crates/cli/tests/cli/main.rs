//! The program and the engine on the real models, in one binary because each costs a link.

mod batches;
mod cascade;
mod check;
mod corpus;
mod fallback;
mod formats;
mod fuzz;
mod index;
mod inputs;
mod jobs;
mod languages;
mod limits;
mod methods;
mod models;
mod perturb;
mod properties;
mod roberta;
mod score;
mod support;
mod verdict;
mod watermark;
