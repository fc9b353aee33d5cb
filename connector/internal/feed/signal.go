package feed

// Signal puts a token in a channel that has room for one, unless one is there already. It never blocks.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
