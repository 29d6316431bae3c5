package notify

import (
	"cmp"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// whyNoPatch tells the reader of a ticket what kept the bot from editing the file, and what to look out for.
func whyNoPatch(rev storage.Revision) prose.Text {
	if rev.Obstacle == nil {
		return ""
	}
	return prose.Joined([]prose.Text{Obstacle(rev) + ", so there is no patch.", wayRound(rev.Obstacle)}, " ")
}

// Obstacle is a clause that says why a revision has a ticket.
func Obstacle(rev storage.Revision) prose.Text {
	o := rev.Obstacle
	if o == nil {
		return prose.Either(rev.Ticket[0].Kind == quota.CloudQuota, "No file holds a cloud quota", "No file holds the size of workers")
	}
	file, theFile := prose.Text("its file"), prose.Text("The file")
	if o.File != "" {
		file, theFile = prose.Sayf("the file %s", o.File), prose.Sayf("The file %s", o.File)
	}
	others := prose.Listed(prose.Each(o.Others, prose.Plainly), "and")
	if rev.Partial && o.Obstacle == patch.Referenced { // their names are other groups'
		others = prose.Counted(len(o.Others), "other setting")
	}
	switch o.Obstacle {
	case patch.Shared:
		return prose.Sayf("In %s, %s is shared with values that nobody asked to change", file, o.Name)
	case patch.SharedFile:
		return prose.Sayf("%s is shared: other namespaces or clusters take their limits from it", theFile)
	case patch.Referenced:
		return prose.Sayf("%s is shared: %s to it as a macro, and would change too",
			o.Name, others+prose.Either(len(o.Others) == 1, " refers", " refer"))
	case patch.Generated:
		return prose.Either(o.Name == "",
			prose.Sayf("%s is generated, or a template", theFile), prose.Sayf("In %s, %s is not a plain value", file, o.Name))
	case patch.Missing:
		return prose.Sayf("%s does not exist", theFile)
	case patch.Encoding:
		return prose.Sayf("%s is not UTF-8 text", theFile)
	case patch.Sealed:
		return prose.Sayf("%s is sealed by SOPS, which could not decrypt it after my edit", theFile)
	case patch.Installed:
		return prose.Sayf("%s deploys these limits with %s, in a way that I cannot follow", theFile, o.Name)
	case patch.Linked:
		link := prose.Either(o.Name == o.File, "is a symbolic link", prose.Sayf("lies below the symbolic link %s", o.Name))
		return prose.Sayf("%s %s, whose target others may share", theFile, link)
	case patch.Foreign:
		if o.Language == patch.Unrecognised {
			return prose.Sayf("%s is in a syntax that I cannot edit", theFile)
		}
		return prose.Sayf("%s is written in %s, in which I cannot edit these limits", theFile, o.Language)
	case patch.Indexed:
		return prose.Sayf("In %s, the path %s goes by a list index, and the item at that position does not name %s", file, o.Name, rev.Scope)
	case patch.Overridden:
		return prose.Sayf("In %s, %s is overridden by %s", file, o.Name, others)
	case patch.Elsewhere:
		return prose.Sayf("%s does not set %s. Its live value, %s, is set elsewhere, which may override the file",
			theFile, o.Name, answer.Expression(o.Live))
	case patch.Differs:
		return prose.Sayf("%s has %s for %s, which differs from the live value, %s. Something overrides the file or is not deployed yet",
			theFile, answer.Expression(o.InFile), o.Name, answer.Expression(o.Live))
	case patch.Tied:
		return prose.Sayf("In %s, the value that sets %s also sets %s, which nobody asked to change", file, cmp.Or(o.Name, "this"), others)
	case patch.Ineffective:
		return prose.Sayf("I found no edit of %s, or of the files that go with it, that sets %s alone", file, o.Name)
	case patch.NotFound:
		return prose.Sayf("I found nothing in %s that gives %s", prose.Either(o.File == ".", "the repository", prose.Sayf("the folder %s", o.File)), o.Name)
	case patch.Ambiguous:
		return prose.Sayf("%s could come from %s, and I cannot tell which is live here", o.Name, prose.Listed(prose.Each(o.Others, prose.Plainly), "or"))
	case patch.Remote:
		return prose.Sayf("%s takes something from outside the repository, which I never fetch", theFile)
	case patch.Plugin:
		return prose.Sayf("%s needs a plugin or another program, which I never run", theFile)
	case patch.Broken:
		return prose.Sayf("%s cannot be rendered%s", theFile, prose.Either(o.Name == "", " as it is", prose.Sayf(" without %s, which is missing", o.Name)))
	case patch.NoAmount:
		return prose.Sayf("%s gives %s for %s, which is no amount that Kubernetes reads", theFile, answer.Expression(o.InFile), o.Name)
	case patch.Invalid:
		return prose.Sayf("A rule in %s does not allow the new value", file)
	case patch.TooLarge:
		return prose.Sayf("%s is too large or too slow for me to render", theFile)
	case patch.Unsurveyed:
		return prose.Sayf("The repository is too large for me to see whether %s is shared or overridden", file)
	default:
		return prose.Either(o.Name == "", "The configuration names no file for these limits", prose.Sayf("%s has no place for %s", theFile, o.Name))
	}
}

// wayRound is for whoever makes the change by hand, and could fall into the same trap.
func wayRound(o *patch.UnpatchableError) prose.Text {
	switch o.Obstacle {
	case patch.Shared, patch.SharedFile, patch.Referenced, patch.Linked:
		return "Please set it so that nobody else's limit changes."
	case patch.Generated:
		return "Please change the source that it comes from."
	case patch.Sealed:
		return "Please edit it with `sops`."
	case patch.Tied:
		return "To get a patch, ask for those limits too."
	case patch.Ambiguous:
		return "An admin can settle that with a `path` under `files` in the bot's configuration."
	case patch.Indexed:
		return "An admin should correct `values` in the bot's configuration."
	case patch.Overridden, patch.Elsewhere, patch.Differs, patch.Installed:
		return "Please make the change where the live value is set."
	default:
		return ""
	}
}
