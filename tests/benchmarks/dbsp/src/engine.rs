//! The settings of `dbsp`, the clock and the digest.

use crate::Result;
use dbsp::{
    DBSPHandle, IndexedZSetReader, OrdZSet, RootCircuit, Runtime, Stream,
    circuit::{
        CircuitConfig, CircuitStorageConfig, StorageCacheConfig, StorageConfig, StorageOptions,
    },
};
use serde::Serialize;
use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Instant,
};

/// Weir too has one worker for each of the two cores.
pub const WORKERS: usize = 2;

/// Steps this large spread the fixed cost of a step thinly, as Weir's do on a backlog.
pub const STEP_EVENTS: usize = 100_000;

/// A result's changes, with each row reduced to the summand of its digest.
pub type Summands = Stream<RootCircuit, OrdZSet<i64>>;

/// The number of a result's rows, and the sum of their summands. The result itself is not stored.
#[derive(Default)]
struct Digest {
    rows: AtomicI64,
    sum: AtomicI64,
}

impl Digest {
    fn add(&self, changes: &OrdZSet<i64>) {
        let (mut rows, mut sum) = (0, 0);
        for (summand, (), weight) in changes.iter() {
            rows += weight;
            sum += weight * summand;
        }
        self.rows.fetch_add(rows, Ordering::Relaxed);
        self.sum.fetch_add(sum, Ordering::Relaxed);
    }
}

/// What a run prints. Its `seconds` include its `checkpoint_seconds`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    seconds: f64,
    checkpoint_seconds: f64,
    rows: i64,
    sum: i64,
}

/// A running circuit.
pub struct Engine {
    circuit: DBSPHandle,
    digest: Arc<Digest>,
    started: Instant,
}

impl Engine {
    /// Builds a circuit and then starts the clock. `build` returns the circuit's inputs and its result.
    pub fn start<Inputs, Build>(storage: &str, build: Build) -> Result<(Self, Inputs)>
    where
        Inputs: Send + 'static,
        Build: FnOnce(&mut RootCircuit) -> (Inputs, Summands) + Clone + Send + 'static,
    {
        let digest = Arc::new(Digest::default());
        let shared = digest.clone();
        let (circuit, inputs) = Runtime::init_circuit(config(storage)?, move |circuit| {
            let (inputs, result) = build(circuit);
            result.inspect(move |changes| shared.add(changes));
            Ok(inputs)
        })?;
        let engine = Self {
            circuit,
            digest,
            started: Instant::now(),
        };
        Ok((engine, inputs))
    }

    /// Computes all that follows from the input so far. A `step()` of the crate may do only a part of that.
    pub fn transaction(&mut self) -> Result<()> {
        Ok(self.circuit.transaction()?)
    }

    /// Makes the state durable, as Weir does before its time ends, and stops the clock.
    pub fn finish(mut self) -> Result<Report> {
        let computed = Instant::now();
        self.circuit.checkpoint().run()?;
        Ok(Report {
            seconds: self.started.elapsed().as_secs_f64(),
            checkpoint_seconds: computed.elapsed().as_secs_f64(),
            rows: self.digest.rows.load(Ordering::Relaxed),
            sum: self.digest.sum.load(Ordering::Relaxed),
        })
    }
}

fn config(storage: &str) -> Result<CircuitConfig> {
    let folder = StorageConfig {
        path: storage.to_owned(),
        cache: StorageCacheConfig::default(),
    };
    // The crate advises leaving the thresholds of storage unset. The cache is made large enough
    // for the state, as Weir's is by default.
    let options = StorageOptions {
        cache_mib: Some(4096),
        ..StorageOptions::default()
    };
    // All input comes before its transaction, and saying so turns on further optimisations.
    Ok(CircuitConfig::with_workers(WORKERS)
        .with_storage(Some(CircuitStorageConfig::for_config(folder, options)?))
        .with_allow_input_during_commit(false))
}
