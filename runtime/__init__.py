"""What every process needs: settings, logging and pacing."""
