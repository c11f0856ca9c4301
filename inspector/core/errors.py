"""The one exception that users see."""


class InspectorError(Exception):
    """Bad input, or a limit reached. The message names the cause and is shown as it stands."""
