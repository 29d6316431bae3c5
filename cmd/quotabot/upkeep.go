package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// release is set with -ldflags "-X main.release=v1.2.3" by a build that has no checkout to take it from.
var release string

func version() string {
	built := ""
	if info, known := debug.ReadBuildInfo(); known {
		built = info.Main.Version
	}
	return cmp.Or(release, built, "(devel)")
}

func versionLine() string {
	return fmt.Sprintf("quotabot %s, built with %s for %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand(s streams) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprint(s.out, versionLine())
			return err
		},
	}
}

func backupCommand(s streams) *cobra.Command {
	var path string
	c := &cobra.Command{
		Use: "backup FILE --config FILE", Short: "Copy the database to a new file, also while serving", Example: "  quotabot backup monday.db --config quotabot.yaml",
		RunE: func(c *cobra.Command, args []string) error {
			if path == "" || len(args) != 1 {
				return errors.New(`backup needs a new file and the configuration, as in "quotabot backup monday.db --config quotabot.yaml"`)
			}
			return backUp(c.Context(), path, args[0], s.out)
		},
	}
	c.Flags().StringVar(&path, "config", "", "the configuration `FILE`")
	return c
}

func backUp(ctx context.Context, configFile, copyFile string, out io.Writer) error {
	c, err := readConfig(configFile)
	if err != nil {
		return err
	}
	database := c.Resolve(c.Database)
	if err := storage.Backup(ctx, database, copyFile); err != nil {
		return err
	}
	said := fmt.Sprintf("Saved %s. To restore it: stop serve, remove %s with its -wal and -shm files, and put the copy in its place.\n",
		prose.Printable(copyFile), prose.Printable(database))
	if c.Matrix != nil {
		said += "Matrix's encryption keys are not in it: an older copy of those must never be put back.\n"
	}
	_, err = io.WriteString(out, said)
	return err
}
