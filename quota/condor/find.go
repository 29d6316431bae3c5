package condor

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// Kind is a sort of thing that can be asked about.
type Kind string

// The kinds. A cluster is the jobs of one submission.
const (
	OneJob   Kind = "job"
	OneUser  Kind = "user"
	OneGroup Kind = "group"
)

// Ref names a job or a cluster, a user, or a group.
type Ref struct {
	Kind  Kind
	Scope quota.Scope
	Name  string
}

// Qualified finds it, and only it.
func (r Ref) Qualified() string { return string(r.Scope) + "/" + string(r.Kind) + "/" + r.Name }

// ID is a job's or a cluster's name without its schedd.
func (r Ref) ID() string { return r.Name[strings.LastIndex(r.Name, "#")+1:] }

// ParseRef reads what Qualified wrote.
func ParseRef(qualified string) Ref {
	scope, rest, _ := strings.Cut(qualified, "/")
	kind, name, _ := strings.Cut(rest, "/")
	return Ref{Kind(kind), quota.Scope(scope), name}
}

var jobName = regexp.MustCompile(`^(?:([^#]*)#)?0*(\d+)(?:\.0*(\d+))?$`)

// IsJobName reports whether a name can only be a job's or a cluster's.
func IsJobName(name string) bool { return jobName.MatchString(name) }

// Jobs lists those of a ref, in the order of their ids.
func (p *Pool) Jobs(ref Ref) []*Job {
	m := jobName.FindStringSubmatch(ref.Name)
	var candidates []*Job
	if ref.Kind == OneGroup || ref.Kind == OneUser {
		candidates = slices.Clone(p.jobs)
	} else if m != nil {
		candidates = p.inCluster(m[2])
	}
	return slices.DeleteFunc(candidates, func(j *Job) bool {
		switch ref.Kind {
		case OneGroup:
			return string(j.Group) != ref.Name && !strings.HasPrefix(string(j.Group), ref.Name+".")
		case OneUser:
			return string(j.User) != ref.Name
		default:
			return !j.isNamed(m[1], m[2], m[3])
		}
	})
}

// inCluster lists the jobs that have a cluster's number at any schedd. It goes by their order, and does not read them all.
func (p *Pool) inCluster(cluster string) (found []*Job) {
	compare := func(j *Job, cluster string) int {
		return cmp.Or(cmp.Compare(len(j.cluster), len(cluster)), cmp.Compare(j.cluster, cluster))
	}
	for rest := p.jobs; len(rest) > 0; {
		size := sort.Search(len(rest), func(i int) bool { return rest[i].Schedd != rest[0].Schedd })
		i, _ := slices.BinarySearchFunc(rest[:size], cluster, compare)
		for ; i < size && rest[i].cluster == cluster; i++ {
			found = append(found, rest[i])
		}
		rest = rest[size:]
	}
	return found
}

// isNamed takes an empty schedd or proc to stand for any.
func (j *Job) isNamed(schedd, cluster, proc string) bool {
	if j.cluster != cluster {
		return false
	}
	if proc != "" && j.ID != cluster+"."+proc {
		return false
	}
	return schedd == "" || j.Schedd == schedd
}

// Find takes 12.0 for a job, 12 for its cluster, either after SCHEDD#, a user's name, or a group's with or without group_.
func (p *Pool) Find(name string) (refs []Ref) {
	var kind Kind
	parts := strings.Split(name, "/")
	if len(parts) > 1 {
		kind = Kind(parts[len(parts)-2])
		name = parts[len(parts)-1]
	}
	add := func(ref Ref) {
		if (kind == "" || kind == ref.Kind) && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	m := jobName.FindStringSubmatch(name)
	if m != nil {
		jobs := p.Jobs(Ref{Kind: OneJob, Name: name})
		for _, j := range jobs {
			ref := Ref{OneJob, j.Scope(), strings.TrimSuffix(m[2]+"."+m[3], ".")}
			if m[1] != "" || jobs[0].Schedd != jobs[len(jobs)-1].Schedd {
				ref.Name = j.Schedd + "#" + ref.Name
			}
			add(ref)
		}
		return refs
	}
	// A group's jobs are mostly those of a user of its name, so the group speaks for both.
	g := cmp.Or(p.group(quota.Scope(name)), p.group(quota.Scope("group_"+name)))
	if g != nil && kind != OneUser {
		return []Ref{{OneGroup, g.Name, string(g.Name)}}
	}
	user := accountName(name)
	for _, j := range p.jobs {
		if strings.EqualFold(string(j.User), string(user)) || strings.EqualFold(string(j.Account), string(user)) {
			add(Ref{OneUser, j.Scope(), string(j.User)})
			break
		}
	}
	return refs
}

// Names lists what Find knows, for "did you mean". A job's id that is near another's is no slip.
func (p *Pool) Names() (names []string) {
	for _, g := range p.groups {
		names = append(names, string(g.Name))
	}
	for _, j := range p.jobs {
		names = append(names, string(j.User))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Stuck has one job for each cluster that has some held and one for each that has some idle, the longest wait first.
// Those that their owner has held come last.
func (p *Pool) Stuck(jobs []*Job) []*Job {
	type key struct {
		schedd, cluster string
		status          Status
	}
	var stuck []*Job
	r := p.read()
	seen := map[key]bool{}
	voluntary := map[*Job]int{}
	for _, j := range jobs {
		k := key{j.Schedd, j.cluster, j.Status}
		isStuck := j.Status == Idle || j.Status == Held
		if !isStuck || seen[k] {
			continue
		}
		seen[k] = true
		stuck = append(stuck, j)
		if j.Status == Held && r.holdOf(j.ad).Voluntary() {
			voluntary[j] = 1
		}
	}
	slices.SortStableFunc(stuck, func(a, b *Job) int { return cmp.Or(cmp.Compare(voluntary[a], voluntary[b]), a.Since.Compare(b.Since)) })
	return stuck
}

// StarvedFirst puts the idle jobs that some machine could run before the rest, which are no sign of how a group fares.
func (p *Pool) StarvedFirst(stuck []*Job) []*Job {
	r := p.read()
	i := slices.IndexFunc(stuck, func(j *Job) bool { return j.Status == Idle && r.couldRun(j) })
	if i > 0 {
		return slices.Concat(stuck[i:i+1], stuck[:i], stuck[i+1:])
	}
	return stuck
}
