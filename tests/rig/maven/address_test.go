package maven

import (
	"net"
	"testing"
)

func TestAnAddressIsGivenOutOnceAndCanBeListenedOn(t *testing.T) {
	given := map[string]bool{}
	for range 3 {
		given[FreeAddress(t)] = true
	}
	if len(given) != 3 {
		t.Fatalf("three calls gave %v", given)
	}
	for address := range given {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		if err := l.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
