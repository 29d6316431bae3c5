# The Slack app. docs/chat.md says what each scope is for.
display_information:
  name: quotabot
  description: Says why a job is stuck, works out a safe limit, and gets the change reviewed
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: quotabot
    always_online: true
  slash_commands:
    - command: /quota
      description: Ask why a job is stuck, or for a new limit
      usage_hint: why is my-job stuck?
      should_escape: true
      # url: https://YOUR-HOST/slack/commands
oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - app_mentions:read
      - im:history
      - files:write
      - channels:history
      - groups:history
      # To look people and channels up, as docs/teams.md describes, add those that you need:
      # - users:read
      # - users:read.email
      # - usergroups:read
      # - channels:read
      # - groups:read
settings:
  # For HTTP instead, set this to false and fill in the three URLs.
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
    # request_url: https://YOUR-HOST/slack/interactions
  event_subscriptions:
    # request_url: https://YOUR-HOST/slack/events
    bot_events:
      - app_mention
      - message.im
      - message.channels
      - message.groups
