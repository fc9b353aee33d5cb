package catalog

import "github.com/benbjohnson/immutable"

// A persistentMap never changes, and a changed copy shares most of it. It is an interface
// because Go would otherwise compile the map's generic code again in each package that uses a catalog.
type persistentMap[K comparable, V any] interface {
	Get(key K) (V, bool)
	Len() int
	With(key K, value V) persistentMap[K, V]
	Without(key K) persistentMap[K, V]
}

func newPersistentMap[K comparable, V any]() persistentMap[K, V] {
	return trie[K, V]{immutable.NewMap[K, V](hasher[K]{})}
}

type trie[K comparable, V any] struct{ *immutable.Map[K, V] }

func (t trie[K, V]) With(key K, value V) persistentMap[K, V] { return trie[K, V]{t.Set(key, value)} }

func (t trie[K, V]) Without(key K) persistentMap[K, V] { return trie[K, V]{t.Delete(key)} }
