package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func backupCommand(s streams) *cobra.Command {
	return fileCommand("backup", "Copy the database to a new file, also while serving", s, s.backUp)
}

func restoreCommand(s streams) *cobra.Command {
	return fileCommand("restore", "Load a backup into an empty SQLite or PostgreSQL database", s, s.restore)
}

// fileCommand takes a file and a configuration, and prints what do returns.
func fileCommand(name, summary string, s streams, do func(ctx context.Context, c configuration, file string) (string, error)) *cobra.Command {
	var path string
	example := "quotabot " + name + " monday.db --config quotabot.yaml"
	command := &cobra.Command{
		Use: name + " FILE --config FILE", Short: summary, Example: "  " + example,
		RunE: func(command *cobra.Command, args []string) error {
			if path == "" || len(args) != 1 {
				return fmt.Errorf("%s needs a file and the configuration, as in %q", name, example)
			}
			c, err := readConfig(path)
			if err != nil {
				return err
			}
			said, err := do(command.Context(), c, args[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(s.out, said)
			return err
		},
	}
	command.Flags().StringVar(&path, "config", "", "the configuration `FILE`")
	return command
}

// piped stands for standard input or output, which is the only way in and out of a container without a shell.
const piped = "-"

// withTemporaryFile gives use the path of a file that does not exist yet, and removes that afterwards. Errors show its name.
func withTemporaryFile(use func(path string) error) error {
	folder, err := os.MkdirTemp("", "quotabot-")
	if err != nil {
		return err
	}
	return errors.Join(use(filepath.Join(folder, "copy-of-the-pipe")), os.RemoveAll(folder))
}

func (s streams) backUpToOutput(ctx context.Context, database string) error {
	if out, _ := s.out.(*os.File); isTerminal(out) {
		return errors.New(`a backup is no text; send it to a file, as in "> monday.db", and give kubectl exec no -t`)
	}
	return withTemporaryFile(func(path string) error {
		if err := storage.Backup(ctx, database, path); err != nil {
			return err
		}
		copied, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(s.out, copied)
		return errors.Join(err, copied.Close())
	})
}

func (s streams) restoreFrom(ctx context.Context, file, database string) (restored storage.Restored, _ error) {
	if file != piped {
		return storage.Restore(ctx, file, database)
	}
	err := withTemporaryFile(func(path string) error {
		copied, err := os.Create(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(copied, s.in)
		if err := errors.Join(err, copied.Close()); err != nil {
			return err
		}
		restored, err = storage.Restore(ctx, path, database)
		return err
	})
	return restored, err
}

func (s streams) backUp(ctx context.Context, c configuration, file string) (string, error) {
	if file == piped {
		return "", s.backUpToOutput(ctx, c.Resolve(c.Database))
	}
	if err := storage.Backup(ctx, c.Resolve(c.Database), file); err != nil {
		return "", err
	}
	said := fmt.Sprintf("Saved %s. To load it into an empty database: quotabot restore %s --config FILE\n", prose.Printable(file), prose.Quote(file))
	if c.Matrix != nil {
		said += "Matrix's encryption keys are not in it: an older copy of those must never be put back.\n"
	}
	return said, nil
}

func (s streams) restore(ctx context.Context, c configuration, file string) (string, error) {
	restored, err := s.restoreFrom(ctx, file, c.Resolve(c.Database))
	if err != nil {
		return "", err
	}
	counts := []prose.Text{prose.Counted(restored.Requests, "request"), prose.Counted(restored.Incidents, "incident"), prose.Counted(restored.Messages, "message")}
	kind := prose.Either(storage.IsPostgres(c.Database), "PostgreSQL database", "SQLite file")
	said := fmt.Sprintf("Loaded %s, with the history, into the %s %s.\nNext: quotabot check --config %s\n",
		prose.Listed(counts, "and"), kind, prose.Printable(restored.Into), prose.Quote(c.Path))
	if c.Matrix != nil {
		said += "Matrix's encryption keys are not in a backup: keep using their present file.\n"
	}
	return said, nil
}
