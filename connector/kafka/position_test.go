package kafka

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/weirdb/weir/connector/internal/feed"
)

func TestMarkWithinABlockKeepsOnlyTheHistoryBeforeIt(t *testing.T) {
	h := History{Last: Fingerprint{End: 200, Sum: math.MaxUint32, Newest: 7}, Diverged: new(int64(0)), Rewinds: 2}
	for epoch := range int32(20) {
		h.Extend(epoch, int64(10*epoch))
	}
	mark := feed.Mark{Offset: 200, SplitName: splitName(0), Split: h.pack(200)}
	var p feed.Position
	p.Apply(mark.Before(20))
	if got := unpackPosition(p).Histories[0]; !slices.Equal(got.Epochs, []LeaderEpoch{{0, 0}, {1, 10}}) || got.Last != (Fingerprint{}) {
		t.Errorf("the history is %+v", got)
	}
	p.Apply(mark)
	h.Epochs = h.Epochs[len(h.Epochs)-maxEpochs:]
	if got := unpackPosition(p).Histories[0]; !reflect.DeepEqual(got, h) {
		t.Errorf("the history is %+v, want %+v", got, h)
	}
}
