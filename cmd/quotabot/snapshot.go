package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/commands/platform/slurm"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/storage"
)

type snapshotFlags struct {
	clusterFlags
	htcondor             condorFlag
	slurm                slurmFlag
	config, source, from string
}

func snapshotCommand(s streams) *cobra.Command {
	var f snapshotFlags
	c := &cobra.Command{
		Use: "snapshot [FILE]", Short: "Save a cluster without its secrets, for a bug report", Args: cobra.MaximumNArgs(1),
		Long: "Save a cluster without its secrets, for a bug report.\n\nIt holds names, labels, sizes, limits and the scheduler's messages, and no environment, " +
			"command, image or annotation. With -n it names no other tenant. --from reads it back. Without FILE, it goes to standard output. An HTCondor pool or a Slurm cluster is saved as a folder.",
		Example: "  quotabot snapshot cluster.json -n team-example\n  quotabot why big-job --from cluster.json\n  quotabot snapshot pool --htcondor\n  quotabot snapshot saved --slurm",
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return f.run(c.Context(), "-", s)
			}
			return f.run(c.Context(), args[0], s)
		},
	}
	f.add(c.Flags(), "save only this `NAMESPACE`, and other tenants' pods under made-up names")
	f.htcondor.add(c.Flags())
	f.slurm.add(c.Flags())
	c.Flags().StringVar(&f.config, "config", "", "the bot's configuration `FILE`")
	c.Flags().StringVar(&f.source, "source", "", "the `NAME` of its source, if it has several")
	c.Flags().StringVar(&f.from, "from", "", "`PATH` of a kubectl dump to take the secrets out of")
	return c
}

var errNoNamespaces = errors.New("-n narrows only a Kubernetes cluster, so nothing was saved; without -n, the snapshot names every user")

func (f snapshotFlags) reader() (platform.Reader, error) {
	named := 0
	for _, isGiven := range []bool{f.config != "", f.from != "", f.htcondor != "", bool(f.slurm), f.given()} {
		if isGiven {
			named++
		}
	}
	switch {
	case named > 1, f.source != "" && f.config == "":
		return nil, errors.New("give either --config with --source, or --from, or --htcondor, or --slurm, or --kubeconfig and --context")
	case f.htcondor != "" && f.namespace != "":
		return nil, errNoNamespaces
	case f.htcondor != "":
		source, err := f.htcondor.source()
		return source.Reader, err
	case bool(f.slurm), named == 0 && f.namespace == "" && isInstalled("scontrol") && !isInstalled("condor_q") && !f.findsCluster():
		return slurmSource("").Reader, nil
	case f.from != "":
		return allPlatforms().Dump(f.from), nil
	case f.config == "":
		cluster, err := live.Open(live.Options{Kubeconfig: f.kubeconfig, Context: f.context, Namespace: f.namespace})
		if errors.Is(err, live.ErrNoCluster) {
			err = fmt.Errorf("%w; name one with --kubeconfig FILE", err)
		}
		return &kubernetes.Live{Cluster: cluster}, err
	}
	c, err := readConfig(f.config)
	if err != nil {
		return nil, err
	}
	sources, err := c.sources()
	switch {
	case err != nil:
		return nil, err
	case f.source == "" && len(sources) == 1:
		return sources[0].Reader, nil
	case f.source == "":
		return nil, fmt.Errorf("%s has several sources; name one with --source, as in --source %s", f.config, sources[0].Name)
	}
	desk := &commands.Desk{Sources: sources}
	source, err := desk.Source(storage.SourceName(f.source))
	return source.Reader, err
}

func (f snapshotFlags) run(ctx context.Context, file string, s streams) error {
	reader, err := f.reader()
	if err != nil {
		return err
	}
	snap, err := reader.Read(ctx)
	if err != nil {
		return err
	}
	if read, isCluster := snap.(*kubernetes.Snapshot); isCluster {
		return f.saveCluster(read.Cluster, file, s.out)
	}
	if f.namespace != "" {
		return errNoNamespaces
	}
	switch read := snap.(type) {
	case *htcondor.Snapshot:
		const holds = "It holds no job's environment or arguments, but it does name every user and machine, and has each job's requirements and reason for a hold, which may name its program."
		return saveFolder(read.Pool.Save, file, holds, read.Pool.Troubles, s.out)
	case *slurm.Snapshot:
		const holds = "It holds no job's command, folders or comments, but it does name every job, user, account and node."
		return saveFolder(read.Cluster.Save, file, holds, read.Cluster.Troubles, s.out)
	default:
		return errors.New("snapshot saves only a Kubernetes cluster, an HTCondor pool or a Slurm cluster; for worker pools, send their files and what \"audit details\" says")
	}
}

func saveFolder(save func(folder string) error, folder, holds string, troubles []string, out io.Writer) error {
	if folder == "-" {
		return errors.New(`it is saved as several files; name a new folder after "quotabot snapshot"`)
	}
	err := os.Mkdir(folder, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name a new folder, or remove that one", folder)
	}
	if err != nil {
		return fmt.Errorf("%w; name a new folder within one that you may write to", err)
	}
	if err := save(folder); err != nil {
		return err
	}
	for _, trouble := range troubles {
		holds += " It is not whole: " + prose.Printable(trouble) + "."
	}
	return tellSaved(out, folder, holds)
}

func (f snapshotFlags) saveCluster(cluster *kube.Cluster, file string, out io.Writer) error {
	const leftOut = "It holds no environment, command or annotation, and no image unless a worker has failed to fetch it. "
	holds := leftOut + "It names every job and worker that I could read, in every namespace, with their labels; -n NAMESPACE names only one tenant."
	write := cluster.Write
	if f.namespace != "" {
		holds = leftOut + "It names the workers, and the jobs of " + prose.Printable(f.namespace) + ". Other tenants' pods have made-up names."
		write = func(w io.Writer) error { return cluster.WriteNamespace(w, quota.Scope(f.namespace)) }
	}
	if file == "-" {
		return write(out)
	}
	if err := save(write, file); err != nil {
		return err
	}
	return tellSaved(out, file, holds)
}

func tellSaved(out io.Writer, file, holds string) error {
	_, err := fmt.Fprintf(out, "Saved %s. %s Look it over before you share it.\nTo try it: quotabot status --from %s\n", prose.Printable(file), holds, prose.Printable(prose.Quote(file)))
	return err
}

func save(write func(io.Writer) error, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name another file, or remove that one", path)
	}
	if err != nil {
		return fmt.Errorf("%w; name a file in a folder that you may write to", err)
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
