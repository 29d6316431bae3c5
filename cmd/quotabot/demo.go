package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/stage"
)

func demoCommand(s streams) *cobra.Command {
	var dir string
	c := &cobra.Command{
		Use: "demo [--dir DIR]", Short: "Play four stories on made-up data, then take your commands", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if dir == "" {
				dir, err = os.MkdirTemp("", "quotabot-demo-")
				if err != nil {
					return fmt.Errorf("%w; name a folder with --dir", err)
				}
			}
			return runDemo(c.Context(), dir, s)
		},
	}
	c.Flags().StringVar(&dir, "dir", "", "the folder for its files and patches (default: a new temporary one)")
	return c
}

func runDemo(ctx context.Context, dir string, s streams) (err error) {
	st, err := stage.Set(dir)
	if err != nil {
		return err
	}
	a, err := openApp(ctx, st.ConfigFile(), s, st.Now)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	if err := st.Play(ctx, a.bot, a.chat); err != nil {
		return err
	}
	return st.Listen(ctx, s.in, s.interactive())
}
