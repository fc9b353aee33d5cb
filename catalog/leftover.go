package catalog

// A Leftover is something outside the data folder, such as a replication slot, that is still
// to be removed although its object has left the catalog. It is immutable once in a Catalog.
type Leftover struct {
	// Name is that of the object that was dropped.
	Name string `json:"name"`
	// Since is when the object was dropped.
	Since int64 `json:"since"`
	// Connector reaches the other end. It is Detached.
	Connector *Connector `json:"connector"`
}
