//! The CDC load: Debezium's events into a keyed table, and totals for each customer.

use crate::{
    Result,
    engine::{Engine, Report, STEP_EVENTS, Summands},
    input,
    values::{self, row},
};
use dbsp::{
    MapHandle, RootCircuit,
    operator::Update,
    utils::{Tup2, Tup3},
};
use serde::Deserialize;
use std::path::Path;

row! {
    struct Order {
        id: i64,
        customer_id: i64,
        status: String,
        quantity: i32,
        #[serde(rename = "amount", deserialize_with = "values::cents")]
        cents: i64,
        note: String,
        #[serde(deserialize_with = "values::micros")]
        updated_at: i64,
    }
}

/// Only the key of the row before a change is parsed, since the table has the rest.
#[derive(Deserialize)]
struct Event {
    before: Option<Key>,
    after: Option<Order>,
}

#[derive(Deserialize)]
struct Key {
    id: i64,
}

impl Event {
    fn upsert(self) -> Tup2<i64, Update<Order, ()>> {
        match (self.before, self.after) {
            (_, Some(order)) => Tup2(order.id, Update::Insert(order)),
            (Some(key), None) => Tup2(key.id, Update::Delete),
            (None, None) => panic!("an event has no row"),
        }
    }
}

pub fn run(input: &Path, storage: &str) -> Result<Report> {
    let (mut engine, mut orders) = Engine::start(storage, totals)?;
    for step in input::steps(&input.join("orders.jsonl"), STEP_EVENTS, Event::upsert)? {
        for mut upserts in step? {
            orders.append(&mut upserts);
        }
        engine.transaction()?;
    }
    engine.finish()
}

fn totals(circuit: &mut RootCircuit) -> (MapHandle<i64, Order, ()>, Summands) {
    // Every event has a whole row, so there is never a part of one to patch in.
    let (orders, handle) = circuit.add_input_map(|_: &mut Order, (): &()| {});
    let summands = orders
        .map_index(|(_, order)| (order.customer_id, Tup2(order.quantity, order.cents)))
        .aggregate_linear(|&Tup2(quantity, cents)| Tup3(1i64, i64::from(quantity), cents))
        .map(|(customer, Tup3(orders, units, cents))| {
            customer * (1009 * orders + 7 * units + cents) % 1_000_003
        });
    (handle, summands)
}
