package notify

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// WayBack follows a denial or a cancellation whose reason had no quotes, and so may have meant something else.
func WayBack(r storage.Request, reason string) prose.Message {
	m := prose.New(prose.Sayf(`I took "%s" as your reason. If you did not mean to end it: `, reason) + prose.Sayf("`/reopen %s`", r.ID))
	button := RequestView{Request: r}.decision("reopen", "Reopen")
	button.Kind = prose.Run
	m.Actions = []prose.Action{button}
	return m
}

// BroughtBack confirms "reopen". was is the id that the request had.
func BroughtBack(v RequestView, was storage.RequestID) prose.Message {
	m := prose.New(prose.Sayf("%s is back in review%s, with the same values.", was, prose.When(v.ID != was, prose.Sayf(" as %s", v.ID))))
	m.Say(v.next())
	return m
}

// InPlaceOf tells a requester which of the bot's proposals have made way. It is empty if none has.
func InPlaceOf(proposals []storage.RequestID) prose.Message {
	var m prose.Message
	ids := prose.Each(proposals, func(id storage.RequestID) prose.Text { return prose.Plainly(id.String()) })
	m.Say(prose.When(len(ids) > 0, prose.Sayf("It takes the place of my own %s, which I have withdrawn.", prose.Listed(ids, "and"))))
	return m
}
