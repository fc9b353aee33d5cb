package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/expr"
)

// Mentions returns the objects that o needs without reading them, and so does not list in Depends: its TypesUsed and its Named.
func (o *Object) Mentions() []ID { return slices.Concat(o.TypesUsed(), o.Named) }

// drawsOn returns the relations that a table's defaults and checks name, such as the sequences of nextval.
func (o *Object) drawsOn() (ids []ID) {
	if o.Kind != Table {
		return nil
	}
	for _, stored := range o.Expressions() {
		ids = append(ids, NamedBy(stored)...)
	}
	return ids
}

// NamedBy returns the relations that an expression names, as nextval's argument does, each once. The expression may be nil.
func NamedBy(x *expr.Expr) (ids []ID) {
	expr.Walk(x, func(n *expr.Expr) bool {
		if id := ID(n.Value.Word); n.NamesRelation() && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		return true
	})
	return ids
}

// Mentioners returns the objects whose Mentions have an id, and the tables whose defaults or checks name it, in order of id.
func (c *Catalog) Mentioners(id ID) []*Object {
	return c.mentioners.where(id, func(*Object) bool { return true })
}

// Relist brings Mentioners up to date with the objects that have been put since an earlier version, and then finished in place.
func (c *Catalog) Relist(since *Catalog) {
	for _, id := range c.Changed(since) {
		if o := c.Get(id); o != nil {
			c.unlistMentions(o)
			c.listMentions(o)
		}
	}
}

func (c *Catalog) listMentions(o *Object) {
	ids := append(o.Mentions(), o.drawsOn()...)
	if len(ids) == 0 {
		return
	}
	c.mentions = c.mentions.With(o.ID, ids)
	for _, id := range ids {
		c.mentioners = c.mentioners.with(id, o)
	}
}

func (c *Catalog) unlistMentions(o *Object) {
	ids, listed := c.mentions.Get(o.ID)
	if !listed {
		return
	}
	c.mentions = c.mentions.Without(o.ID)
	for _, id := range ids {
		c.mentioners = c.mentioners.without(id, o)
	}
}
