package kubernetes

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// key is the name that the user writes a setting under.
func key(s kube.Setting) string {
	if s.Toolforge && s.Resource == quota.Memory {
		return "mem"
	}
	return string(s.Resource)
}

// written is the line to write.
func written(s kube.Setting) prose.Text {
	return prose.Sayf("`%s: %s`", key(s), s.Resource.Unit().Literal(s.Size))
}

// place says where a setting goes.
func place(s kube.Setting) prose.Text {
	if s.Toolforge {
		return prose.Sayf("in jobs.yaml, or as `--%s %s`%s", key(s), s.Resource.Unit().Literal(s.Size), prose.Detail(" on the command line"))
	}
	var of prose.Text
	if s.Container == "" {
		of = " of the pod"
	} else if !s.Only {
		of = prose.Sayf(" of its container %s", s.Container)
	}
	switch {
	case s.Request == s.Limit:
		return prose.Sayf("under both `requests` and `limits`%s", of)
	case s.Size == s.Request:
		return prose.Sayf("under `requests`%s", of)
	default:
		return prose.Sayf("under `limits`%s", of)
	}
}

// placed writes settings, each run of them with where it goes.
func placed(settings []kube.Setting) prose.Text {
	var parts []prose.Text
	for i, s := range settings {
		last := i+1 == len(settings) || place(settings[i+1]) != place(s)
		parts = append(parts, written(s)+prose.When(last, " "+place(s)))
	}
	return prose.Listed(parts, "and")
}
