"""Video, decoded by FFmpeg through PyAV."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from quasi2d.core.arrays import AnyArray
from quasi2d.imaging.files.pixels import require_pixel_count

# Playlists and scripts, which FFmpeg also opens, could refer to other files or to the network.
CONTAINER_FORMATS = "mov,avi,matroska,mpegts,mpeg,asf,cine,ser"


def count_frames(path: Path) -> int:
    """Return the number of frames that the file declares, or an estimate from its duration."""
    with _open_container(path) as container:
        stream = container.streams.video[0]
        duration = (container.duration or 0) / av.time_base
        return stream.frames or round(duration * (stream.average_rate or 0))


def decode_frames(path: Path) -> Iterator[AnyArray]:
    """Yield the luma of each frame. Raise at the first corrupt one, or if the last are missing."""
    with _open_container(path) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        require_pixel_count(codec.width, codec.height, str(path))
        codec.options = {"err_detect": "crccheck+explode"}
        packet_count, end_time = 0, 0.0
        for packet in container.demux():
            if packet.size and packet.pts is not None and packet.time_base is not None:
                end_time = max(
                    end_time, float((packet.pts + (packet.duration or 0)) * packet.time_base)
                )
            if packet.stream is not stream:
                continue
            if packet.is_corrupt:
                raise EOFError("a frame is incomplete")
            packet_count += packet.size > 0
            # An empty packet flushes the decoder. After truncation, its frames could skip some.
            if not packet.size and packet.dts is None:
                _require_complete(container, stream, packet_count, end_time)
            for frame in stream.decode(packet):
                if frame.is_corrupt:
                    raise ValueError("the decoder reports a corrupt frame")
                is_deep = frame.format.components[0].bits > 8
                yield frame.to_ndarray(format="gray16le" if is_deep else "gray")


def _open_container(path: Path) -> InputContainer:
    # An absolute path cannot be mistaken for a protocol.
    return av.open(str(path.absolute()), container_options={"format_whitelist": CONTAINER_FORMATS})


def _require_complete(
    container: InputContainer, stream: VideoStream, packet_count: int, end_time: float
) -> None:
    """Raise `EOFError` if the packets end before the declared frame count or duration."""
    rate = float(stream.average_rate or stream.guessed_rate or 25)
    if stream.frames:
        # AVI counts the frames that the camera dropped, which have no packet but take time.
        reached_count = max(packet_count, round(end_time * rate) * (container.format.name == "avi"))
        if reached_count < stream.frames:
            raise EOFError(f"it has {packet_count} of its {stream.frames} frames")
    elif "matroska" in container.format.name and container.duration:
        duration = container.duration / av.time_base
        if end_time < duration - 0.9 / rate:
            raise EOFError(f"it ends at {end_time:.2f} s of {duration:.2f} s")
