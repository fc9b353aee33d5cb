//! Files of JSON lines, parsed a step ahead of the circuit.

use crate::{Result, engine::WORKERS};
use serde::de::DeserializeOwned;
use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    sync::mpsc::{Receiver, sync_channel},
    thread,
};

/// One step's input, as runs of consecutive lines in the order of the file.
pub type Step<T> = Vec<Vec<T>>;

/// Reads a file in the background, about `lines` to a step. Each line is parsed as a `Message`,
/// which `convert` makes into what the circuit takes. Both happen on one thread for each worker.
pub fn steps<Message, T>(
    path: &Path,
    lines: usize,
    convert: fn(Message) -> T,
) -> Result<Receiver<Result<Step<T>>>>
where
    Message: DeserializeOwned + 'static,
    T: Send + 'static,
{
    let file = File::open(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let mut file = BufReader::with_capacity(1 << 18, file);
    let (sender, receiver) = sync_channel(1);
    thread::spawn(move || {
        let mut texts = vec![String::new(); WORKERS];
        while let Some(step) = next(&mut file, &mut texts, lines, convert).transpose() {
            if sender.send(step).is_err() {
                break;
            }
        }
    });
    Ok(receiver)
}

/// Returns the next step, or nothing at the end of the file. The `texts` are buffers to reuse.
fn next<Message: DeserializeOwned, T: Send>(
    file: &mut impl BufRead,
    texts: &mut [String],
    lines: usize,
    convert: fn(Message) -> T,
) -> Result<Option<Step<T>>> {
    if file.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let lines_each = lines.div_ceil(texts.len());
    thread::scope(|scope| {
        let mut parsers = Vec::new();
        for text in texts {
            text.clear();
            for _ in 0..lines_each {
                if file.read_line(text)? == 0 {
                    break;
                }
            }
            parsers.push(scope.spawn(move || parse(text, lines_each, convert)));
        }
        parsers
            .into_iter()
            .map(|parser| parser.join().map_err(|_| "a parser panicked")?)
            .collect::<Result<_>>()
            .map(Some)
    })
}

fn parse<Message: DeserializeOwned, T>(
    text: &str,
    lines: usize,
    convert: fn(Message) -> T,
) -> Result<Vec<T>> {
    let mut parsed = Vec::with_capacity(lines);
    for message in serde_json::Deserializer::from_str(text).into_iter() {
        parsed.push(convert(message?));
    }
    Ok(parsed)
}
