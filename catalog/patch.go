package catalog

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A Patch turns one catalog into a later one. It is the form in which a catalog is stored, with every secret encrypted.
//
// Objects has only those that differ, and nil for each that has been removed. All its other fields are whole.
// A whole catalog is the patch of an empty one.
type Patch struct{ stored }

// PatchOf returns the patch that turns since into c.
func (c *Catalog) PatchOf(since *Catalog) *Patch {
	p := c.WithoutObjects()
	for _, id := range c.Changed(since) {
		p.Objects[id] = c.Get(id)
	}
	return p
}

// WithoutObjects returns the patch that has all of c but its objects.
func (c *Catalog) WithoutObjects() *Patch {
	p := &Patch{c.stored}
	p.Objects = map[ID]*Object{}
	return p
}

// Patched returns the catalog that a patch makes of c.
func (c *Catalog) Patched(p *Patch) *Catalog {
	next := c.Clone()
	objects := next.Objects
	next.stored = p.stored
	next.Objects = objects
	for id, o := range p.Objects {
		if o == nil {
			next.Remove(id)
		} else {
			next.Put(o)
		}
	}
	return next
}

// Encode returns the patch's stored form.
func (p *Patch) Encode(keys *Keyring) ([]byte, error) {
	return json.Marshal(keys.sealing().catalog(p.stored))
}

// DecodePatch returns the patch that Encode wrote. The secrets that the keyring cannot open are left locked.
func DecodePatch(data []byte, keys *Keyring) (*Patch, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("decode catalog: %w", err)
	}
	s = keys.opening().catalog(s)
	for _, o := range s.Objects {
		if o != nil && o.Connector != nil && o.Connector.Options != nil {
			// Format 1 stored the name as it was written.
			o.Connector.Options["connector"] = strings.ToLower(o.Connector.Options["connector"])
		}
	}
	return &Patch{s}, nil
}

// Encode returns the stored form of the whole catalog.
func (c *Catalog) Encode(keys *Keyring) ([]byte, error) { return (&Patch{c.stored}).Encode(keys) }

// Decode returns the catalog that Encode wrote.
func Decode(data []byte, keys *Keyring) (*Catalog, error) {
	p, err := DecodePatch(data, keys)
	if err != nil {
		return nil, err
	}
	return New().Patched(p), nil
}

// Encode returns the stored form of one object.
func (o *Object) Encode(keys *Keyring) ([]byte, error) { return json.Marshal(keys.sealing().object(o)) }

// DecodeObject returns the object that Encode wrote.
func DecodeObject(data []byte, keys *Keyring) (*Object, error) {
	o := new(Object)
	if err := json.Unmarshal(data, o); err != nil {
		return nil, fmt.Errorf("decode an object of the catalog: %w", err)
	}
	return keys.opening().object(o), nil
}
