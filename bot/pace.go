package bot

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/quotabot/quotabot/storage"
)

// commandsAtOnce is above what one person says during an outage of the bot. After those, they get one a second.
const commandsAtOnce = 200

// pace keeps a script that has run away from using up everyone's workers.
type pace struct {
	mu       sync.Mutex // guards limiters
	limiters map[storage.Account]*rate.Limiter
}

func (p *pace) allows(from storage.Account, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limiters == nil {
		p.limiters = map[storage.Account]*rate.Limiter{}
	}
	maps.DeleteFunc(p.limiters, func(_ storage.Account, l *rate.Limiter) bool { return l.TokensAt(now) >= commandsAtOnce })
	if p.limiters[from] == nil {
		p.limiters[from] = rate.NewLimiter(1, commandsAtOnce)
	}
	return p.limiters[from].AllowN(now, 1)
}
