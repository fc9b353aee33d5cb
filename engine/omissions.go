package engine

import "context"

// Omissions describes the input that has been left out since the engine was opened: messages that
// could not be decoded, late rows, files that could not be read, and paths that match nothing.
func (e *Engine) Omissions(ctx context.Context) ([]string, error) {
	return e.core.Status.Omissions(ctx)
}
