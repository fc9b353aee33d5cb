package sinks_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// observe shows each request of a kind to a function, which may change it, before the broker handles it.
func observe(cluster *kfake.Cluster, kind kmsg.Key, see func(kmsg.Request)) {
	cluster.ControlKey(int16(kind), func(r kmsg.Request) (kmsg.Response, error, bool) {
		see(r)
		return nil, nil, false
	})
}

// refuseCommits has the broker answer a commit with an error whenever refuse says so.
func refuseCommits(cluster *kfake.Cluster, with *kerr.Error, refuse func() bool) {
	cluster.ControlKey(int16(kmsg.EndTxn), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if !r.(*kmsg.EndTxnRequest).Commit || !refuse() {
			return nil, nil, false
		}
		cluster.KeepControl()
		response := r.ResponseKind().(*kmsg.EndTxnResponse)
		response.ErrorCode = with.Code
		return response, nil, true
	})
}

func TestALargeEpochGoesOnWhileSomeOfItsTransactionsTimeOut(t *testing.T) {
	b, cluster := controlled(t)
	// The sink keeps its transactions short, and only the test times them out.
	observe(cluster, kmsg.InitProducerID, func(r kmsg.Request) { r.(*kmsg.InitProducerIDRequest).TransactionTimeoutMillis = 300_000 })
	observe(cluster, kmsg.Produce, func(kmsg.Request) { time.Sleep(2 * time.Millisecond) })
	var commits atomic.Int64
	refuseCommits(cluster, kerr.InvalidProducerEpoch, func() bool { return commits.Add(1)%3 == 0 })
	s := newSite(t, b, "plain")
	s.Exec(strings.Replace(s.create, "WITH (", "WITH (properties.transaction.timeout.ms = '2', ", 1))
	s.Exec("INSERT INTO t SELECT n, n FROM generate_series(1, 1500) n; FLUSH")
	s.expect(s.Rows("TABLE t")...)
	if commits.Load() < 6 {
		t.Errorf("the epoch took %d commits, so fewer than two were refused", commits.Load())
	}
}

func TestASinkGoesOnWhenABrokerHasForgottenItsProducer(t *testing.T) {
	for _, answer := range []*kerr.Error{kerr.UnknownProducerID, kerr.InvalidProducerIDMapping} {
		b, cluster := controlled(t)
		var forgotten atomic.Bool
		refuseCommits(cluster, answer, func() bool { return forgotten.Swap(false) })
		s := newSite(t, b, "plain")
		s.Exec(strings.Replace(s.create, "WITH (", "WITH (commit.interval.ms = '60000', ", 1) + "; INSERT INTO t VALUES (1, 1); FLUSH")
		forgotten.Store(true)
		s.Exec("INSERT INTO t VALUES (2, 2); FLUSH")
		s.expect("1|1", "2|2")
	}
}

func TestACommitNeitherSurveysTheBrokersNorIsReadBack(t *testing.T) {
	b, cluster := controlled(t)
	var surveys, fetches, checks atomic.Int64
	observe(cluster, kmsg.Metadata, func(kmsg.Request) { surveys.Add(1) })
	observe(cluster, kmsg.Fetch, func(kmsg.Request) { fetches.Add(1) })
	observe(cluster, kmsg.ListOffsets, func(r kmsg.Request) {
		if r.(*kmsg.ListOffsetsRequest).Topics[0].Topic == "out.weir-progress" {
			checks.Add(1)
		}
	})
	s := newSite(t, b, "plain")
	s.Exec(s.create + "; INSERT INTO t VALUES (0, 0); FLUSH")
	const commits = 30
	surveys.Store(0)
	checks.Store(0)
	for i := range commits {
		s.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 0); FLUSH", i))
	}
	// A sink that is idle for a while looks whether it has been taken over, which takes a survey.
	if n := surveys.Load() - checks.Swap(0); n >= commits {
		t.Errorf("%d commits asked for metadata %d times", commits, n)
	}
	eventually(t, func() error {
		if checks.Load() < 3 {
			return errors.New("the sink has not looked at its progress")
		}
		return nil
	})
	if n := fetches.Load(); n > 0 {
		t.Errorf("the sink fetched its own progress %d times", n)
	}
}
