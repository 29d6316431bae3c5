package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/stage"
)

const demoHelp = `Play two short stories on made-up data, then take your questions.

Only in the demo: "as ben" changes who you are, "wait 20m" moves the clock, "deploy R5" rolls a patch out, and "quit" ends it.

With --story, it tells one of these in full:

`

func demoCommand(s streams) *cobra.Command {
	var dir, story string
	c := &cobra.Command{
		Use: "demo [--dir DIR] [--story NAME]", Short: "Play two short stories on made-up data, then take your questions", Args: cobra.NoArgs,
		Long: demoHelp + stage.Contents(),
		RunE: func(c *cobra.Command, _ []string) error {
			telling, err := stage.Choose(story)
			if err != nil {
				return err
			}
			if dir == "" {
				dir, err = os.MkdirTemp("", "quotabot-demo-")
				if err != nil {
					return fmt.Errorf("%w; name a folder with --dir", err)
				}
			}
			return runDemo(c.Context(), dir, telling, s)
		},
	}
	c.Flags().StringVar(&dir, "dir", "", "the folder for its files and patches (default: a new temporary one)")
	c.Flags().StringVar(&story, "story", "", "the `NAME` of a story to tell in full, or all")
	return c
}

func runDemo(ctx context.Context, dir string, telling stage.Telling, s streams) (err error) {
	st, err := stage.Set(dir)
	if err != nil {
		return err
	}
	a, err := openApp(ctx, st.ConfigFile(), s, st.Now)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	if err := st.Play(ctx, a.bot, a.chat, telling); err != nil {
		return err
	}
	return st.Listen(ctx, s.in, s.interactive())
}
