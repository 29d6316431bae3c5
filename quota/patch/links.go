package patch

import "path"

// Links maps the symbolic links of a repository to their targets. Both are paths from its top.
type Links map[string]string

// mostHops ends a loop of links, where Linux does.
const mostHops = 40

// ReadLinks reads where some links lead.
func (r Repository) ReadLinks(entries []Entry) (Links, error) {
	targets, err := r.Read(entries)
	if err != nil {
		return nil, err
	}
	links := Links{}
	for i, target := range targets {
		name := entries[i].Path
		if path.IsAbs(string(target)) {
			links[name] = string(target)
			continue
		}
		links[name] = path.Join(path.Dir(name), string(target))
	}
	return links, nil
}

// Resolve gives the path that a name comes to when each link along it is followed.
func (l Links) Resolve(name string) string {
	for range mostHops {
		link := name
		for l[link] == "" && link != path.Dir(link) {
			link = path.Dir(link)
		}
		if l[link] == "" {
			break
		}
		name = path.Join(l[link], name[len(link):])
	}
	return name
}

// LeadTo reports whether a file has a second name, through a link to it or to a folder above it. A link that only
// points back up to a folder that holds it is a shortcut, and no second user.
func (l Links) LeadTo(name string) bool {
	for link := range l {
		target := l.Resolve(link)
		if Within(name, target) && !Within(link, target) {
			return true
		}
	}
	return false
}
