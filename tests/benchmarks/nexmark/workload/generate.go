// Package workload generates the Nexmark auction workload as three files of
// JSON lines, and works out each query's answer in plain Go.
//
// The same count always gives the same bytes, and a shorter run is a prefix of
// a longer one. Each file is in event-time order.
package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// Events come in rounds of 50: one person, three auctions, 46 bids.
	roundSize        = 50
	auctionsPerRound = 3

	firstID       = 1000 // of people and of auctions
	firstCategory = 10
	categories    = 5

	hotSpan      = 100  // the hot key moves on after this many new ids
	openAuctions = 100  // ordinary bids go to this many of the newest auctions
	activePeople = 1000 // ordinary bidders and sellers are this many of the newest people
	lookAhead    = 10   // a reference may name an id this far before it is created
	coldChannels = 10000

	rate = 10_000 // events per second of event time
	// On average an auction lasts until openAuctions newer ones exist.
	meanAuctionMs = openAuctions * roundSize * 1000 / auctionsPerRound / rate

	// Mean payload sizes in bytes, reached by padding the extra column.
	personBytes  = 200
	auctionBytes = 500
	bidBytes     = 100
)

var (
	epoch       = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	givenNames  = []string{"Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Keira"}
	familyNames = []string{"Alvarez", "Brandt", "Costa", "Dubois", "Eze", "Fischer", "Gupta", "Haas", "Ito"}
	cities      = []string{"Tucson", "Mesa", "Fresno", "San Diego", "Nampa", "Eugene", "Salem", "Tacoma", "Spokane", "Laramie"}
	states      = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
	hotChannels = []string{"Apple", "Google", "Facebook", "Baidu"}
)

// Data describes a folder of generated events.
type Data struct {
	Dir    string `json:"-"`
	Events int    `json:"events"`
	// Rows holds the number of lines in each table's file.
	Rows map[string]int `json:"rows"`
	// Answers holds each query's result once the watermark has gone as far as the
	// events take it, and Final once every window has closed.
	Answers map[string]Digest `json:"answers"`
	Final   map[string]Digest `json:"final"`
}

// Load describes the events in dir. If it has none, it first generates count of them.
func Load(dir string, count int) (*Data, error) {
	manifest := filepath.Join(dir, "manifest.json")
	text, err := os.ReadFile(manifest)
	if err == nil {
		data := &Data{Dir: dir}
		return data, json.Unmarshal(text, data)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data, err := generate(dir, count)
	if err != nil {
		return nil, err
	}
	if text, err = json.Marshal(data); err != nil {
		return nil, err
	}
	return data, os.WriteFile(manifest, text, 0o600)
}

func generate(dir string, count int) (_ *Data, err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	g := &generator{rng: 1}
	tables := map[string]**table{"person": &g.people, "auction": &g.auctions, "bid": &g.bids}
	for name, t := range tables {
		if *t, err = create(dir, name); err != nil {
			return nil, err
		}
	}
	g.makeChannels()
	for i := range count {
		ms := i * 1000 / rate
		switch slot := i % roundSize; {
		case slot == 0:
			g.person(ms)
		case slot <= auctionsPerRound:
			g.auction(ms)
		default:
			g.bid(ms)
		}
	}
	data := &Data{Dir: dir, Events: count, Rows: map[string]int{}}
	data.Answers, data.Final = g.answers()
	for name, t := range tables {
		data.Rows[name], err = (*t).rows, errors.Join(err, (*t).close())
	}
	return data, err
}

type channel struct{ name, url string }

type generator struct {
	rng
	people, auctions, bids *table
	hot, cold              []channel
	events
}

func (g *generator) makeChannels() {
	for _, name := range hotChannels {
		g.hot = append(g.hot, channel{name, g.url()})
	}
	for i := range coldChannels {
		c := channel{"channel-" + strconv.Itoa(i), g.url()}
		if g.below(10) != 0 {
			c.url += "&channel_id=" + strconv.Itoa(g.below(math.MaxInt32))
		}
		g.cold = append(g.cold, c)
	}
}

func (g *generator) person(ms int) {
	name := g.pick(givenNames) + " " + g.pick(familyNames)
	email := g.letters(3, 6) + "@" + g.letters(3, 4) + ".example"
	card := fmt.Sprintf("%04d %04d %04d %04d", g.below(10000), g.below(10000), g.below(10000), g.below(10000))
	city, state := g.pick(cities), g.pick(states)
	t := g.people
	g.allPeople = append(g.allPeople, person{ms: ms, state: state})
	t.num("id", firstID+t.rows)
	t.text("name", name)
	t.text("email_address", email)
	t.text("credit_card", card)
	t.text("city", city)
	t.text("state", state)
	t.stamp("date_time", ms)
	t.text("extra", g.padding(personBytes-8-len(name)-len(email)-len(card)-len(city)-len(state)))
	t.endRow()
}

func (g *generator) auction(ms int) {
	seller := hot(g.people.rows)
	if g.below(4) == 0 {
		seller = g.recent(g.people.rows, activePeople)
	}
	item, description, opening := g.words(3, 19), g.words(3, 99), g.price()
	t := g.auctions
	t.num("id", firstID+t.rows)
	t.text("item_name", item)
	t.text("description", description)
	t.num("initial_bid", opening)
	t.num("reserve", opening+g.price())
	t.stamp("date_time", ms)
	a := auction{ms: ms, expires: ms + 1 + g.below(2*meanAuctionMs), seller: seller, category: firstCategory + g.below(categories)}
	g.allAuctions = append(g.allAuctions, a)
	t.stamp("expires", a.expires)
	t.num("seller", seller)
	t.num("category", a.category)
	t.text("extra", g.padding(auctionBytes-48-len(item)-len(description)))
	t.endRow()
}

func (g *generator) bid(ms int) {
	item := hot(g.auctions.rows)
	if g.below(2) == 0 {
		item = g.recent(g.auctions.rows, openAuctions)
	}
	bidder := hot(g.people.rows) + 1 // next to the hot seller, not the same person
	if g.below(4) == 0 {
		bidder = g.recent(g.people.rows, activePeople)
	}
	from := g.hot
	if g.below(2) == 0 {
		from = g.cold
	}
	c := &from[g.below(len(from))]
	price, extra := g.price(), g.padding(bidBytes-32)
	g.allBids = append(g.allBids, bid{item, bidder, price, ms, len(extra), strings.Count(extra, "c"), c})
	t := g.bids
	t.num("auction", item)
	t.num("bidder", bidder)
	t.num("price", price)
	t.text("channel", c.name)
	t.text("url", c.url)
	t.stamp("date_time", ms)
	t.text("extra", extra)
	t.endRow()
}
