package main

import (
	"fmt"

	"github.com/quotabot/quotabot/storage"
)

// warnings are what both check and serve say of a configuration that works, but not as it should.
func (c configuration) warnings() []string {
	notes := c.unsetChats()
	if kind := storage.NetworkFileSystem(c.Resolve(c.Database)); kind != "" {
		notes = append(notes, fmt.Sprintf("the database %s is on a network file system (%s), where SQLite can damage it; "+
			"set database to a file on a local disk, or to a PostgreSQL URL", c.Resolve(c.Database), kind))
	}
	return notes
}
