# Alert rules for quotabot's metrics. List this file under rule_files in Prometheus's configuration.
# Replicas report the same figures, so each rule takes one value for all of them.
groups:
  - name: quotabot
    rules:
      - alert: QuotabotAbsent
        expr: absent(quotabot_build_info)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No quotabot has been scraped for 10 minutes.
          description: Check that "quotabot serve" runs, and that the scrape sends metrics_token.
      - alert: QuotabotSourceDown
        expr: max by (source) (quotabot_source_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: quotabot cannot read the source {{ $labels.source }}.
          description: Its answers are stale or missing. "quotabot check" says why.
      - alert: QuotabotConfigurationBroken
        expr: min(quotabot_config_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: quotabot's configuration file is broken, so an earlier one is in force.
          description: A restart would fail. "quotabot check" names the line.
      - alert: QuotabotLookUpsFail
        expr: min(quotabot_lookups_ok) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: quotabot cannot look up owners, user groups or channels.
          description: It refuses what depends on them. "quotabot check" says which look-up fails.
      - alert: QuotabotDeliveryFails
        expr: max by (kind) (quotabot_backlog_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: quotabot cannot deliver {{ $value }} records of the kind {{ $labels.kind }}.
          description: A chat, forge or tracker is down or refuses. The bot's log has its words.
      - alert: QuotabotMessagesGivenUp
        expr: max(increase(quotabot_given_up_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: quotabot has given up messages unsent.
          description: A channel is wrong or closed. The bot's log names it.
      - alert: QuotabotEventsNotStored
        expr: sum(rate(quotabot_events_total{result="failed"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: quotabot cannot store the events that it is sent.
          description: Check its database and the disk.
      - alert: QuotabotRequestNotOpened
        expr: max by (source) (quotabot_requests{state="failed"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} approved requests of {{ $labels.source }} could not be opened.'
          description: '"requests" lists them, and "show ID" says why.'

  # These need metrics_token, without which the bot gives no quota's figures.
  - name: quotabot-quotas
    rules:
      # 0.8 is the default of warn_percent.
      - alert: QuotaNearItsLimit
        expr: >-
          max by (source, scope, name, resource) (quotabot_quota_used)
          / (max by (source, scope, name, resource) (quotabot_quota_limit) > 0) >= 0.8
        for: 1h
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.scope }} uses {{ $value | humanizePercentage }} of its {{ $labels.resource }} in {{ $labels.source }}.'
          description: '"status {{ $labels.scope }}" shows who holds it.'
