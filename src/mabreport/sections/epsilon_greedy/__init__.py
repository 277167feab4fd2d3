"""Plain ε-greedy on fixed arms: its long-run line, and the agents that fall short of it."""
