// Package spread divides a job among workers.
package spread

import "golang.org/x/sync/errgroup"

// Over divides n items into ranges of at least the given length, one for each worker at most, and works on all at once.
// It returns when all have ended, with the error of one that has failed.
func Over(n, least, workers int, work func(from, to int) error) error {
	parts := max(1, min(workers, n/least))
	if parts == 1 {
		return work(0, n)
	}
	var group errgroup.Group
	for part := range parts {
		group.Go(func() error { return work(part*n/parts, (part+1)*n/parts) })
	}
	return group.Wait()
}
