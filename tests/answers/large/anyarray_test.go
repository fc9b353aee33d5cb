package large

import "testing"

func TestTheElementsOfASubquerysArrayAreSought(t *testing.T) {
	t.Parallel()
	s := start(t, 2)
	for _, array := range []string{
		"ARRAY(SELECT id * 3 FROM dim WHERE id <= 100)",
		"ARRAY(SELECT (id * 3)::text FROM dim WHERE id <= 100)::int[]",
		"(SELECT array_agg(id * 3) FROM dim WHERE id <= 100)::bigint[]",
	} {
		if read := factsRead(s, "SELECT note FROM fact WHERE id = ANY ("+array+")"); read != 100 {
			t.Errorf("a search for %s reads %d rows", array, read)
		}
	}
}
