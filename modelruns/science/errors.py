"""The refusal that a host with several GPUs can act on."""

from iwproject.errors import Refusal


class TooBig(Refusal):
    """The model does not fit the devices that this process sees."""
