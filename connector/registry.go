package connector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/catalog"
	"github.com/weirdb/weir/connector/internal/option"
	"github.com/weirdb/weir/sql"
)

// drivers holds the registered drivers, in the order of their registering.
var drivers []*Driver

// Register makes a driver available. It must be called before any other function of the
// package, as from an init function. It panics if the driver's declaration is incomplete.
func Register(d *Driver) {
	if slices.ContainsFunc(drivers, func(other *Driver) bool { return other.Name == d.Name }) {
		panic(fmt.Sprintf("the driver %q is registered twice", d.Name))
	}
	if fault := d.fault(); fault != "" {
		panic(fmt.Sprintf("the driver %q %s", d.Name, fault))
	}
	drivers = append(drivers, d)
}

// fault says what is wrong with a driver's declaration, or is empty.
func (d *Driver) fault() string {
	var options []string
	if s := d.Source; s != nil {
		if s.Check == nil || s.Open == nil || s.End == nil || s.Replayable && s.Lost == nil {
			return "lacks a function that its source needs"
		}
		options = s.Options
	}
	if r := d.Replication; r != nil {
		if r.Open == nil || d.Source != nil {
			return "replicates a database, and so needs Open and can have no Source"
		}
		options = r.Options
	}
	if s := d.Sink; s != nil {
		if !s.Discards && (s.Validate == nil || s.Check == nil || s.Open == nil) {
			return "lacks a function that its sink needs"
		}
		options = slices.Concat(options, s.Options)
	}
	for _, name := range slices.Concat(d.Fixed, d.Secret, d.Connection.Options, []string{d.Stream}) {
		if name != "" && !slices.Contains(options, name) {
			return fmt.Sprintf("has no option %q", name)
		}
	}
	return ""
}

// Drivers returns the registered drivers.
func Drivers() []*Driver { return slices.Clone(drivers) }

// noDriver stands for a driver that is not registered.
var noDriver = &Driver{}

func driverOf(c *catalog.Connector) *Driver {
	name := c.Name()
	for _, d := range drivers {
		if strings.EqualFold(d.Name, name) {
			return d
		}
	}
	return noDriver
}

// streamOf returns the name of the topic, the path or whatever else a connector reads or writes.
func streamOf(c *catalog.Connector) string { return c.Options[driverOf(c).Stream] }

// sourceOf returns the reading side of a connector's driver.
func sourceOf(c *catalog.Connector) (*Source, error) {
	if source := driverOf(c).Source; source != nil {
		return source, nil
	}
	return nil, unknownDriver(c, "source", func(d *Driver) bool { return d.Source != nil || d.Replication != nil })
}

// sinkOf returns the writing side of a connector's driver.
func sinkOf(c *catalog.Connector) (*Sink, error) {
	if sink := driverOf(c).Sink; sink != nil {
		return sink, nil
	}
	return nil, unknownDriver(c, "sink", func(d *Driver) bool { return d.Sink != nil })
}

// unknownDriver refuses a connector's driver, and names those that fit its role.
func unknownDriver(c *catalog.Connector, role string, fits func(*Driver) bool) error {
	if _, err := option.Set(c.Options).Required(OptionDriver); err != nil {
		return err
	}
	var names []string
	for _, d := range drivers {
		if fits(d) {
			names = append(names, "'"+d.Name+"'")
		}
	}
	err := sql.Unsupported("connector %q", c.Name())
	if len(names) == 0 {
		return err
	}
	choices := names[len(names)-1]
	if len(names) > 1 {
		choices = strings.Join(names[:len(names)-1], ", ") + " or " + choices
	}
	return err.WithHint("A %s's connector is %s.", role, choices)
}
