"""What each tab holds. Any client can call any handler here, so each one checks the cookie."""
