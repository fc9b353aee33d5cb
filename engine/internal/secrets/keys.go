// Package secrets keeps secrets out of the data folder's files. The encryption itself is catalog.Keyring's.
//
//	keys.go    where the keys come from, and the warning for what they do not open
//	reseal.go  bringing a folder under its present key
package secrets

import (
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/storage"
)

// shortKey is the length below which a key is probably a word that could be guessed.
const shortKey = 20

// Prepare returns the keyring of a folder, and brings all the folder's secrets that it opens under its first key.
// That is the given one, unless it is empty, and else the first in the folder's key file.
func Prepare(f *storage.Folder, given string, logger *slog.Logger) (*catalog.Keyring, error) {
	keys, err := findKeys(f, strings.TrimSpace(given), logger)
	if err != nil {
		return nil, err
	}
	ring, err := catalog.NewKeyring(connector.HoldsSecret, keys[0], keys[1:]...)
	if err != nil {
		return nil, err
	}
	return ring, reseal(f, ring, logger)
}

// findKeys returns at least one key. It never replaces or deletes a key in the file, which a backup may still need.
func findKeys(f *storage.Folder, given string, logger *slog.Logger) (keys []string, _ error) {
	text, err := f.ReadKeyFile()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(text) {
		if key := strings.TrimSpace(line); key != "" {
			keys = append(keys, key)
		}
	}
	if given == "" && len(keys) > 0 {
		return keys, nil
	}
	if given == "" {
		key := rand.Text() + rand.Text()
		return []string{key}, f.WriteKeyFile(key + "\n")
	}
	if len(given) < shortKey {
		logger.Warn("WEIR_SECRET_KEY is short enough to be guessed from a backup; use random text, such as that of openssl rand -hex 32")
	}
	if len(keys) > 0 {
		logger.Warn("WEIR_SECRET_KEY takes the place of the key file; move that out of the data folder, and keep it for earlier backups",
			"file", f.Path(storage.KeyFile))
	}
	return slices.Insert(keys, 0, given), nil
}

// WarnOfLocked logs each object of a catalog that has a secret which no key opens.
func WarnOfLocked(c *catalog.Catalog, logger *slog.Logger) {
	for _, o := range c.Everything() {
		if isLocked(o) {
			logger.Warn("a secret cannot be decrypted; set WEIR_SECRET_KEY to the key that it was stored under, or give it again with ALTER",
				"kind", o.Kind, "name", o.Schema+"."+o.Name)
		}
	}
}

func isLocked(o *catalog.Object) bool {
	switch {
	case o.Connector != nil:
		return connector.CheckUnlocked(o.Connector) != nil
	case o.Connection != nil:
		return slices.ContainsFunc(slices.Collect(maps.Values(o.Connection.Options)), catalog.IsLocked)
	default:
		return catalog.IsLocked(o.Secret)
	}
}
