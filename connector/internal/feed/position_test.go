package feed

import (
	"maps"
	"slices"
	"testing"
)

func TestTopicThatGainsAnIDKeepsItsOffsets(t *testing.T) {
	p := Position{Offsets: map[int32]int64{0: 5, 1: 7}}
	p.Apply(Mark{Offset: 6, TopicID: "a"})
	if !maps.Equal(p.Offsets, map[int32]int64{0: 6, 1: 7}) || p.Remade {
		t.Errorf("with a first id the position is %+v", p)
	}
	p.Apply(Mark{Offset: 1, TopicID: "b"})
	if !maps.Equal(p.Offsets, map[int32]int64{0: 1}) || !p.Remade {
		t.Errorf("with another id the position is %+v", p)
	}
}

func TestMarkWithinABlockKeepsOnlyTheHistoryBeforeIt(t *testing.T) {
	h := History{Last: Fingerprint{End: 200}}
	for epoch := range int32(20) {
		h.Extend(epoch, int64(10*epoch))
	}
	var p Position
	p.Apply(Mark{Offset: 200, History: &h}.Before(20))
	p.Apply(Mark{Offset: 20})
	if got := p.Histories[0]; !slices.Equal(got.Epochs, []LeaderEpoch{{0, 0}, {1, 10}}) || got.Last != (Fingerprint{}) {
		t.Errorf("the history is %+v", got)
	}
	p.Apply(Mark{Offset: 200, History: &h})
	if got := p.Histories[0]; len(got.Epochs) != maxEpochs || got.Epoch() != 19 || got.Last.End != 200 {
		t.Errorf("the history is %+v", got)
	}
}
