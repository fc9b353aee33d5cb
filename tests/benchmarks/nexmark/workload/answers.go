package workload

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Digest stands for a query's result: its rows, and the sum of its Query's Summand over them.
type Digest struct{ Rows, Sum int }

func (d *Digest) add(summand int) { d.Rows, d.Sum = d.Rows+1, d.Sum+summand }

// A Query is one of the benchmark's queries, with a way to check its result.
type Query struct {
	Name string
	// Tables lists what the query reads.
	Tables []string
	// AppendOnly says that no row is retracted, so that a sink gets exactly the result's rows.
	AppendOnly bool
	// Summand is a whole number, in SQL, made of a result row's columns.
	Summand string
	answer  func(e *events, d *Digest)
}

// Times are milliseconds from the first event. The ids of people and auctions are their indexes plus firstID.
type (
	person struct {
		ms    int
		state string
	}
	auction struct{ ms, expires, seller, category int }
	bid     struct {
		auction, bidder, price, ms, extraLength, letterCs int
		channel                                           *channel
	}
	events struct {
		allPeople   []person
		allAuctions []auction
		allBids     []bid
		// final closes every window.
		final bool
	}
)

const (
	watermarkDelay = 4000
	window         = 10_000
	hop            = 2000
	day            = 86_400_000
)

var (
	bids     = []string{"bid"}
	sales    = []string{"auction", "bid"}
	listings = []string{"auction", "person"}
)

// Queries lists the queries in order.
var Queries = []Query{
	{"q0", bids, true, "auction + price + length(extra)", eachBid(func(b bid) int { return b.auction + b.price + b.extraLength })},
	{"q1", bids, true, "bidder + price_eur * 1000", eachBid(func(b bid) int { return b.bidder + b.price*908 })},
	{"q2", bids, true, "auction + price", bidsWhere(func(b bid) (int, bool) { return b.auction + b.price, b.auction%123 == 0 })},
	{"q3", listings, true, "id", (*events).localSellers},
	{"q4", sales, false, "category + floor(mean_price)", (*events).meanWinningPrice},
	{"q5", bids, true, "auction + bids", (*events).hotAuctions},
	{"q7", bids, true, "bidder + price", (*events).highestBids},
	{"q8", listings, true, "id", (*events).newSellers},
	{"q9", sales, false, "id + price", (*events).winningBids},
	{"q10", bids, true, "price + (bid_day::date - '2025-01-01') + replace(bid_minute, ':', '')::int", eachBid(func(b bid) int {
		return b.price + b.ms/day + 100*(b.ms%day/3_600_000) + b.ms/60_000%60
	})},
	{"q11", bids, true, "bidder * bids", (*events).sessions},
	{"q14", bids, true, "bidder + c_count", bidsWhere(func(b bid) (int, bool) {
		return b.bidder + b.letterCs, b.price*908 > 1e9 && b.price*908 < 50e9
	})},
	{"q15", bids, false, distinctSummand, groups(func(b bid) int { return b.ms / day }, distinctCounts)},
	{"q16", bids, false, distinctSummand, groups(func(b bid) [2]any { return [2]any{b.channel, b.ms / day} }, distinctCounts)},
	{"q17", bids, false, "low_bids + lowest + highest + total", groups(func(b bid) [2]int { return [2]int{b.auction, b.ms / day} }, priceStatistics)},
	{"q18", bids, false, "bidder + extract(milliseconds FROM date_time)", groups(func(b bid) [2]int { return [2]int{b.auction, b.bidder} },
		func(group []bid, d *Digest) { d.add(group[0].bidder + group[len(group)-1].ms%60_000) })},
	{"q19", bids, false, "price * place", groups(func(b bid) int { return b.auction }, topTen)},
	{"q20", sales, true, "price + seller + length(bid_extra)", (*events).bidsInCategory},
	{"q21", bids, true, "price + length(channel_id)", bidsWhere(func(b bid) (int, bool) {
		_, id, found := strings.Cut(b.channel.url, "&channel_id=")
		return b.price + max(1, len(id)), found || slices.Contains(hotChannels, b.channel.name)
	})},
	{"q22", bids, true, "price + length(dir1) + 2 * length(dir2) + 3 * length(dir3)", eachBid(func(b bid) int {
		dirs := strings.Split(b.channel.url, "/")[3:]
		return b.price + len(dirs[0]) + 2*len(dirs[1]) + 3*len(dirs[2])
	})},
}

func (e *events) answers() (open, final map[string]Digest) {
	open, final = map[string]Digest{}, map[string]Digest{}
	for _, q := range Queries {
		for i, digests := range []map[string]Digest{open, final} {
			var d Digest
			e.final = i == 1
			q.answer(e, &d)
			digests[q.Name] = d
		}
	}
	return open, final
}

// closed reports whether a window has closed on a stream whose last event is at the given time.
func (e *events) closed(end, last int) bool { return e.final || end <= last-watermarkDelay }

func (e *events) bidsClosed(end int) bool { return e.closed(end, e.allBids[len(e.allBids)-1].ms) }

func lookUp[T any](all []T, id int) (found T, ok bool) {
	if id-firstID >= len(all) {
		return found, false
	}
	return all[id-firstID], true
}

func bidsWhere(f func(bid) (summand int, keep bool)) func(*events, *Digest) {
	return func(e *events, d *Digest) {
		for _, b := range e.allBids {
			if summand, keep := f(b); keep {
				d.add(summand)
			}
		}
	}
}

func eachBid(f func(bid) int) func(*events, *Digest) {
	return bidsWhere(func(b bid) (int, bool) { return f(b), true })
}

// groups visits the bids of each key, in order of time.
func groups[K comparable](key func(bid) K, visit func([]bid, *Digest)) func(*events, *Digest) {
	return func(e *events, d *Digest) {
		indexes := map[K][]int32{}
		for i, b := range e.allBids {
			indexes[key(b)] = append(indexes[key(b)], int32(i))
		}
		var group []bid
		for _, members := range indexes {
			group = slices.Grow(group[:0], len(members))
			for _, i := range members {
				group = append(group, e.allBids[i])
			}
			visit(group, d)
		}
	}
}

// distinctSummand gives each count another weight.
const distinctSummand = `bids + 2 * low_bids + 3 * mid_bids + 4 * high_bids + 5 * bidders + 6 * low_bidders + 7 * mid_bidders + 8 * high_bidders
	+ 9 * auctions + 10 * low_auctions + 11 * mid_auctions + 12 * high_auctions`

func distinctCounts(group []bid, d *Digest) {
	sum, seen := 0, map[[2]int]bool{}
	for _, b := range group {
		band := 2
		if b.price < 10_000 {
			band = 1
		} else if b.price >= 1_000_000 {
			band = 3
		}
		sum += 1 + (1 + band)
		for _, weightAndID := range [][2]int{{5, b.bidder}, {5 + band, b.bidder}, {9, b.auction}, {9 + band, b.auction}} {
			seen[weightAndID] = true
		}
	}
	for weightAndID := range seen {
		sum += weightAndID[0]
	}
	d.add(sum)
}

func priceStatistics(group []bid, d *Digest) {
	low, lowest, highest, total := 0, math.MaxInt, 0, 0
	for _, b := range group {
		if b.price < 10_000 {
			low++
		}
		lowest, highest, total = min(lowest, b.price), max(highest, b.price), total+b.price
	}
	d.add(low + lowest + highest + total)
}

func topTen(group []bid, d *Digest) {
	slices.SortFunc(group, func(a, b bid) int { return cmp.Compare(b.price, a.price) })
	for i, b := range group[:min(10, len(group))] {
		d.add(b.price * (i + 1))
	}
}

func (e *events) localSellers(d *Digest) {
	for i, a := range e.allAuctions {
		if p, ok := lookUp(e.allPeople, a.seller); ok && a.category == 10 && slices.Contains([]string{"CA", "ID", "OR"}, p.state) {
			d.add(firstID + i)
		}
	}
}

func (e *events) bidsInCategory(d *Digest) {
	for _, b := range e.allBids {
		if a, ok := lookUp(e.allAuctions, b.auction); ok && a.category == 10 {
			d.add(b.price + a.seller + b.extraLength)
		}
	}
}

// winners returns the highest price bid on each auction while it was open.
func (e *events) winners() map[int]int {
	best := map[int]int{}
	for _, b := range e.allBids {
		if a, ok := lookUp(e.allAuctions, b.auction); ok && b.ms >= a.ms && b.ms <= a.expires {
			best[b.auction] = max(best[b.auction], b.price)
		}
	}
	return best
}

func (e *events) winningBids(d *Digest) {
	for id, price := range e.winners() {
		d.add(id + price)
	}
}

func (e *events) meanWinningPrice(d *Digest) {
	var totals [categories]Digest
	for id, price := range e.winners() {
		totals[e.allAuctions[id-firstID].category-firstCategory].add(price)
	}
	for i, total := range totals {
		if total.Rows > 0 {
			d.add(firstCategory + i + total.Sum/total.Rows)
		}
	}
}

// between returns the bids from one time up to, but not including, another.
func (e *events) between(from, to int) []bid {
	at := func(ms int) int {
		i, _ := slices.BinarySearchFunc(e.allBids, ms, func(b bid, ms int) int { return cmp.Compare(b.ms, ms) })
		return i
	}
	return e.allBids[at(from):at(to)]
}

func (e *events) hotAuctions(d *Digest) {
	for end := hop; len(e.between(end-window, end)) > 0 && e.bidsClosed(end); end += hop {
		counts, most := map[int]int{}, 0
		for _, b := range e.between(end-window, end) {
			counts[b.auction]++
			most = max(most, counts[b.auction])
		}
		for id, n := range counts {
			if n == most {
				d.add(id + n)
			}
		}
	}
}

func (e *events) highestBids(d *Digest) {
	for end := window; len(e.between(end-window, end)) > 0 && e.bidsClosed(end); end += window {
		peak := slices.MaxFunc(e.between(end-window, end), func(a, b bid) int { return cmp.Compare(a.price, b.price) })
		for _, b := range e.between(end-window, end+1) {
			if b.price == peak.price {
				d.add(b.bidder + b.price)
			}
		}
	}
}

func (e *events) newSellers(d *Digest) {
	last := min(e.allPeople[len(e.allPeople)-1].ms, e.allAuctions[len(e.allAuctions)-1].ms)
	counted := map[int]bool{}
	for _, a := range e.allAuctions {
		p, ok := lookUp(e.allPeople, a.seller)
		if ok && !counted[a.seller] && p.ms/window == a.ms/window && e.closed((p.ms/window+1)*window, last) {
			counted[a.seller] = true
			d.add(a.seller)
		}
	}
}

func (e *events) sessions(d *Digest) {
	groups(func(b bid) int { return b.bidder }, func(group []bid, d *Digest) {
		first := 0
		for i, b := range group {
			if i+1 < len(group) && group[i+1].ms <= b.ms+window {
				continue
			}
			// A bid exactly at its end still joins a session, so the watermark must pass that.
			if e.bidsClosed(b.ms + window + 1) {
				d.add(b.bidder * (i + 1 - first))
			}
			first = i + 1
		}
	})(e, d)
}
