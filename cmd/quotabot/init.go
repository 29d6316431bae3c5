package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/starter"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// initFlags are what the cluster and the repository cannot tell.
type initFlags struct {
	config, kubeconfig, context, alerts string
	reviewers                           []string
}

func initCommand(s streams) *cobra.Command {
	var f initFlags
	c := &cobra.Command{
		Use: "init [REPOSITORY]", Short: "Write a first configuration for the current cluster, and a checkout that holds its quotas",
		Example: "  quotabot init ./gitops --alerts slack:C01OPS --reviewers slack:@quota-admins",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			repository := ""
			if len(args) > 0 {
				repository = args[0]
			} else if _, err := os.Stat(".git"); err == nil {
				repository = "."
			}
			return f.run(c.Context(), repository, s.out)
		},
	}
	c.Flags().StringVar(&f.config, "config", "quotabot.yaml", "the `FILE` to write, which must be new")
	c.Flags().StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	c.Flags().StringVar(&f.context, "context", "", "the kubeconfig's `CONTEXT` (default: the current one)")
	c.Flags().StringVar(&f.alerts, "alerts", "", "the reviewers' `CHANNEL`, such as slack:C01OPS or matrix:#ops:example.org (default: the terminal)")
	c.Flags().StringSliceVar(&f.reviewers, "reviewers", nil, "a `LIST` of Slack user groups, e-mail addresses, Matrix ids or system users (default: you)")
	return c
}

// run writes the file only once it is known to load, and never over another.
func (f initFlags) run(ctx context.Context, repository string, out io.Writer) error {
	if _, err := os.Lstat(f.config); err == nil {
		return fmt.Errorf("%s exists already; name a new file with --config FILE", f.config)
	}
	draft := firstDraft{Configuration: starter.Configuration{Alerts: storage.Destination(f.alerts)}}
	if err := draft.addChat(f.reviewers); err != nil {
		return err
	}
	if err := draft.addCluster(ctx, f); err != nil {
		return err
	}
	if err := draft.addRepository(repository, filepath.Dir(f.config)); err != nil {
		return err
	}
	text, err := draft.Text()
	if err != nil {
		return err
	}
	if err := checkLoads(ctx, f.config, text); err != nil {
		return fmt.Errorf("nothing was written, as it would not load: %w", err)
	}
	if err := writeNew(f.config, text); err != nil {
		return fmt.Errorf("%w; name a file in a folder that you may write to with --config FILE", err)
	}
	for _, note := range draft.notes {
		fmt.Fprintln(out, prose.Printable(note))
	}
	_, err = fmt.Fprintf(out, "\nI have written %s. %s: quotabot check --config %s\n", f.config, draft.nextStep(), prose.Quote(f.config))
	return err
}

func checkLoads(ctx context.Context, path, text string) error {
	c, err := parseConfig(path, []byte(text))
	if err != nil {
		return err
	}
	_, err = c.setUp(ctx)
	return err
}

func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
