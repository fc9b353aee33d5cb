package quota_test

import (
	"testing"

	"github.com/weirdb/weir/storage/quota"
)

func TestShrinkLeavesRoomForAnotherClaim(t *testing.T) {
	pool := &quota.Pool{Limit: 8 << 20}
	first, second := quota.Claim{Pool: pool, Limit: pool.Limit}, quota.Claim{Pool: pool, Limit: pool.Limit}
	if err := first.Grow(6 << 20); err != nil {
		t.Fatal(err)
	}
	if second.Grow(6<<20) == nil {
		t.Fatal("the pool holds more than its limit")
	}
	first.Shrink(4 << 20)
	if err := second.Grow(6 << 20); err != nil || first.Held() != 2<<20 {
		t.Errorf("after shrinking to %d bytes: %v", first.Held(), err)
	}
}
