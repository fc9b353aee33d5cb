//! Nexmark's q4, q9 and q20. Each parses only the columns that it uses, and makes the use of
//! append-only inputs and of watermarks that Weir's plan does.

use crate::{
    Result,
    engine::{Engine, Report, STEP_EVENTS, Summands},
    input,
    values::{self, row},
};
use dbsp::{
    DBData, OrdIndexedZSet, RootCircuit, Stream, TypedBox, ZWeight,
    dynamic::{DowncastTrait, DynData, Erase},
    utils::Tup2,
};
use serde::de::DeserializeOwned;
use std::path::Path;

type ByAuction<T> = Stream<RootCircuit, OrdIndexedZSet<i64, T>>;

/// Of every 49 events in the two files, 3 are auctions. Steps of these sizes keep the files level in time.
const STEP_AUCTIONS: usize = STEP_EVENTS / 49 * 3;
const STEP_BIDS: usize = STEP_EVENTS / 49 * 46;

const WATERMARK_DELAY_MICROS: i64 = 4_000_000;

row! {
    pub struct Auction {
        id: i64,
        item_name: String,
        description: String,
        initial_bid: i64,
        reserve: i64,
        #[serde(deserialize_with = "values::micros")]
        date_time: i64,
        #[serde(deserialize_with = "values::micros")]
        expires: i64,
        seller: i64,
        category: i64,
        extra: String,
    }
}

row! {
    pub struct Q4Auction {
        id: i64,
        #[serde(deserialize_with = "values::micros")]
        date_time: i64,
        #[serde(deserialize_with = "values::micros")]
        expires: i64,
        category: i64,
    }
}

row! {
    pub struct Q4Bid {
        auction: i64,
        price: i64,
        #[serde(deserialize_with = "values::micros")]
        date_time: i64,
    }
}

row! {
    pub struct Q9Bid {
        auction: i64,
        price: i64,
        #[serde(deserialize_with = "values::micros")]
        date_time: i64,
        bidder: i64,
        extra: String,
    }
}

row! {
    pub struct Q20Bid {
        auction: i64,
        bidder: i64,
        price: i64,
        #[serde(deserialize_with = "values::micros")]
        date_time: i64,
        channel: String,
        url: String,
        extra: String,
    }
}

/// Runs a query over the auctions and the bids. Both are indexed by the auction's id as they are parsed.
pub fn run<A: Event, B: Event>(
    input: &Path,
    storage: &str,
    query: fn(&ByAuction<A>, &ByAuction<B>) -> Summands,
) -> Result<Report> {
    let (mut engine, (auctions, bids)) = Engine::start(storage, move |circuit| {
        let (auctions, auction_handle) = circuit.add_input_indexed_zset();
        let (bids, bid_handle) = circuit.add_input_indexed_zset();
        ((auction_handle, bid_handle), query(&auctions, &bids))
    })?;
    let auction_steps = input::steps(&input.join("auction.jsonl"), STEP_AUCTIONS, insert::<A>)?;
    let bid_steps = input::steps(&input.join("bid.jsonl"), STEP_BIDS, insert::<B>)?;
    loop {
        let new_auctions = auction_steps.iter().next().transpose()?;
        let new_bids = bid_steps.iter().next().transpose()?;
        if new_auctions.is_none() && new_bids.is_none() {
            return engine.finish();
        }
        for mut inserts in new_auctions.unwrap_or_default() {
            auctions.append(&mut inserts);
        }
        for mut inserts in new_bids.unwrap_or_default() {
            bids.append(&mut inserts);
        }
        engine.transaction()?;
    }
}

fn insert<T: Event>(event: T) -> Tup2<i64, Tup2<T, ZWeight>> {
    Tup2(event.auction(), Tup2(event, 1))
}

/// The mean winning price for each category.
pub fn q4(auctions: &ByAuction<Q4Auction>, bids: &ByAuction<Q4Bid>) -> Summands {
    free_by_watermarks(auctions, bids, |auction| auction.expires);
    auctions
        .join_index(bids, |&id, auction, bid| {
            let open = (auction.date_time..=auction.expires).contains(&bid.date_time);
            open.then_some((Tup2(id, auction.category), bid.price))
        })
        .chain_aggregate(|&price, _| price, |highest, &price, _| highest.max(price))
        .map_index(|(&Tup2(_, category), &price)| (category, price))
        .aggregate_linear(|&price| Tup2(price, 1i64))
        .map(|(category, Tup2(total, count))| category + total / count)
}

/// Each auction with its winning bid: the highest, and of equals the earliest.
pub fn q9(auctions: &ByAuction<Auction>, bids: &ByAuction<Q9Bid>) -> Summands {
    free_by_watermarks(auctions, bids, |auction| auction.expires);
    let rank = |Tup2(bid, _): &Tup2<Q9Bid, Auction>| (bid.price, -bid.date_time);
    auctions
        .join_index(bids, |&id, auction, bid| {
            let open = (auction.date_time..=auction.expires).contains(&bid.date_time);
            open.then(|| (id, Tup2(bid.clone(), auction.clone())))
        })
        .chain_aggregate(
            |first, _| first.clone(),
            move |best, next, _| {
                if rank(next) > rank(&best) {
                    next.clone()
                } else {
                    best
                }
            },
        )
        .map(|(id, Tup2(bid, _))| id + bid.price)
}

/// The bids on auctions of category 10, each with the details of its auction.
pub fn q20(auctions: &ByAuction<Auction>, bids: &ByAuction<Q20Bid>) -> Summands {
    auctions
        .filter(|(_, auction)| auction.category == 10)
        .join(bids, |_, auction, bid| Tup2(bid.clone(), auction.clone()))
        .map(|Tup2(bid, auction)| bid.price + auction.seller + bid.extra.len() as i64)
}

/// Lets a join of auctions with the bids made while they are open forget the rows that no later one can match.
fn free_by_watermarks<A: Event, B: Event>(
    auctions: &ByAuction<A>,
    bids: &ByAuction<B>,
    expires: fn(&A) -> i64,
) {
    auctions.accumulate_integrate_trace_retain_values(&watermark(bids), move |auction, &time| {
        expires(auction) >= time
    });
    bids.accumulate_integrate_trace_retain_values(&watermark(auctions), |bid, &time| {
        bid.time() >= time
    });
}

/// Returns the watermark as of the transaction before, since the join may not have seen this one's rows yet.
fn watermark<T: Event>(events: &ByAuction<T>) -> Stream<RootCircuit, TypedBox<i64, DynData>> {
    events
        .waterline(
            || i64::MIN,
            |_, event| event.time() - WATERMARK_DELAY_MICROS,
            |a, b| *a.max(b),
        )
        // The crate can checkpoint a delayed value only in its untyped form.
        .inner_data()
        .transaction_delay_with_initial_value(Box::new(i64::MIN).erase_box())
        .apply(|time| TypedBox::new(*time.downcast_checked::<i64>()))
}

/// An auction or a bid.
pub trait Event: DBData + DeserializeOwned {
    fn auction(&self) -> i64;
    fn time(&self) -> i64;
}

/// Implements `Event` for rows, given the column of each that holds the auction's id.
macro_rules! events {
    ($($row:ident . $auction:ident),*) => {$(
        impl Event for $row {
            fn auction(&self) -> i64 {
                self.$auction
            }

            fn time(&self) -> i64 {
                self.date_time
            }
        }
    )*};
}

events!(
    Auction.id,
    Q4Auction.id,
    Q4Bid.auction,
    Q9Bid.auction,
    Q20Bid.auction
);
