package secrets

import (
	"bytes"
	"fmt"
	"log/slog"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/machine"
	"github.com/weirdb/weir/engine/internal/wal"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/journal"
)

// sealedBlob holds the fingerprint of the key that the folder was last brought under. A folder of format 1 has none.
const sealedBlob = "sealed"

// reseal stores every catalog in a folder again, and erases the earlier copies, whose secrets are in plain text
// or under another key. It does so once for each change of key. After a crash the next start does it all again.
func reseal(f *storage.Folder, ring *catalog.Keyring, logger *slog.Logger) error {
	sealedWith, err := f.Meta(sealedBlob)
	if err != nil || bytes.Equal(sealedWith, ring.Fingerprint()) {
		return err
	}
	convert := func(data []byte) ([]byte, error) { return resealCatalog(data, ring) }
	err = journal.Rewrite(f.FS(), f.Path(wal.JournalDir), func(entry []byte) ([]byte, error) { return machine.ConvertCatalog(entry, convert) })
	if err != nil {
		return fmt.Errorf("encrypt the journal's secrets: %w", err)
	}
	if err := resealCheckpoint(f, ring, logger); err != nil {
		return fmt.Errorf("encrypt the checkpoint's secrets: %w", err)
	}
	return f.SetMeta(map[string][]byte{sealedBlob: ring.Fingerprint()})
}

func resealCheckpoint(f *storage.Folder, ring *catalog.Keyring, logger *slog.Logger) error {
	data, err := f.Meta(machine.CatalogBlob)
	if data == nil {
		return err
	}
	logger.Info("encrypting the stored secrets under the present key")
	objects, err := f.MetaUnder(machine.ObjectBlobs)
	if err != nil {
		return err
	}
	blobs := map[string][]byte{}
	if blobs[machine.CatalogBlob], err = resealCatalog(data, ring); err != nil {
		return err
	}
	for id, data := range objects {
		if blobs[machine.ObjectBlobs+id], err = resealObject(data, ring); err != nil {
			return err
		}
	}
	if err := f.SetMeta(blobs); err != nil {
		return err
	}
	return f.EraseOldMeta(machine.CatalogBlob) // The names of the objects' blobs begin with it.
}

// resealCatalog takes a whole catalog, or a patch.
func resealCatalog(data []byte, ring *catalog.Keyring) ([]byte, error) {
	patch, err := catalog.DecodePatch(data, ring)
	if err != nil {
		return nil, err
	}
	for _, o := range patch.Objects {
		if o != nil && o.Connector != nil {
			// Format 1 did not hide the secrets in an ALTER that made several changes.
			o.Definition = parser.HideSecrets(o.Definition, connector.HoldsSecret)
		}
	}
	return patch.Encode(ring)
}

func resealObject(data []byte, ring *catalog.Keyring) ([]byte, error) {
	o, err := catalog.DecodeObject(data, ring)
	if err != nil {
		return nil, err
	}
	return o.Encode(ring)
}
