about: Three servers vote, and s4 serves clients without a vote.
server: apache
observers: 1
clients: 4
