//! Runs one of the benchmarks' queries as a circuit of Feldera's `dbsp` crate, and prints its
//! time and the digest of its result as a line of JSON.
//!
//! ```text
//! dbsp-circuits cdc|q4|q9|q20 INPUT_FOLDER STORAGE_FOLDER
//! ```
//!
//! Read it in this order:
//!
//! - `engine.rs`: the settings of `dbsp`, the clock and the digest
//! - `input.rs`: files of JSON lines, parsed a step ahead of the circuit
//! - `values.rs`: rows, times and amounts
//! - `cdc.rs`, `nexmark.rs`: the circuits

mod cdc;
mod engine;
mod input;
mod nexmark;
mod values;

use std::{env, error::Error, path::Path};

/// The crate's own benchmarks use this allocator.
#[global_allocator]
static ALLOCATOR: dbsp::mimalloc::MiMalloc = dbsp::mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [circuit, input, storage] = arguments.as_slice() else {
        return Err("usage: dbsp-circuits cdc|q4|q9|q20 INPUT_FOLDER STORAGE_FOLDER".into());
    };
    let input = Path::new(input);
    let report = match circuit.as_str() {
        "cdc" => cdc::run(input, storage)?,
        "q4" => nexmark::run(input, storage, nexmark::q4)?,
        "q9" => nexmark::run(input, storage, nexmark::q9)?,
        "q20" => nexmark::run(input, storage, nexmark::q20)?,
        _ => return Err(format!("there is no circuit {circuit:?}").into()),
    };
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}
