"""The one simulator. `runner.simulate` plays a shard of an agent's episodes and returns its `Recording`."""
