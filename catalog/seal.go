package catalog

import (
	"maps"
	"slices"
)

// A conversion seals, or opens, the secrets in the parts of a catalog. It changes nothing in place.
// This file is the one list of the places where a catalog holds secrets.
type conversion struct {
	convert func(string) string
	// applies says which options are converted.
	applies func(option, value string) bool
}

func (k *Keyring) sealing() conversion { return conversion{k.seal, k.isSecret} }

func (k *Keyring) opening() conversion {
	return conversion{k.open, func(_, value string) bool { return IsLocked(value) }}
}

func (v conversion) catalog(s stored) stored {
	s.Objects = mapValues(s.Objects, v.object)
	s.Jobs = mapValues(s.Jobs, v.job)
	s.Leftovers = mapSlice(s.Leftovers, v.leftover)
	return s
}

func (v conversion) object(o *Object) *Object {
	if o == nil || o.Secret == "" && o.Connection == nil && o.Connector == nil {
		return o
	}
	o = new(*o)
	o.Secret = v.convert(o.Secret)
	o.Connector = v.connector(o.Connector)
	if o.Connection != nil {
		o.Connection = new(*o.Connection)
		o.Connection.Options = v.options(o.Connection.Options)
	}
	return o
}

func (v conversion) connector(c *Connector) *Connector {
	if c == nil {
		return nil
	}
	c = new(*c)
	c.Options = v.options(c.Options)
	c.EncodeOptions = v.options(c.EncodeOptions)
	return c
}

func (v conversion) leftover(l *Leftover) *Leftover {
	l = new(*l)
	l.Connector = v.connector(l.Connector)
	return l
}

func (v conversion) job(j *Job) *Job {
	j = new(*j)
	j.Topic = v.options(j.Topic)
	j.Starts = mapSlice(j.Starts, func(start JobStart) JobStart {
		start.Topic = v.options(start.Topic)
		return start
	})
	if len(j.Secrets) > 0 {
		j.Statements = mapSlice(j.Statements, v.convert)
		j.Secrets = mapSlice(j.Secrets, v.convert)
	}
	return j
}

func (v conversion) options(options map[string]string) map[string]string {
	options = maps.Clone(options)
	for name, value := range options {
		if v.applies(name, value) {
			options[name] = v.convert(value)
		}
	}
	return options
}

func mapValues[K comparable, V any](m map[K]V, f func(V) V) map[K]V {
	m = maps.Clone(m)
	for key, value := range m {
		m[key] = f(value)
	}
	return m
}

func mapSlice[V any](list []V, f func(V) V) []V {
	list = slices.Clone(list)
	for i, value := range list {
		list[i] = f(value)
	}
	return list
}
