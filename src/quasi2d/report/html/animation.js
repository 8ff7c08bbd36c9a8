const MILLISECONDS_PER_FRAME = 350;

// Each particle is four little-endian unsigned 16-bit integers: x, y, color index and radius.
function drawFrame(canvas, animation, frame) {
  const bytes = Uint8Array.from(atob(frame.particles), (character) => character.charCodeAt(0));
  const view = new DataView(bytes.buffer);
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (let offset = 0; offset < bytes.length; offset += 8) {
    const x = view.getUint16(offset, true) / animation.steps_per_pixel;
    const y = view.getUint16(offset + 2, true) / animation.steps_per_pixel;
    const radius = view.getUint16(offset + 6, true) / animation.steps_per_pixel;
    context.fillStyle = animation.colors[view.getUint16(offset + 4, true)];
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }
}

for (const figure of document.querySelectorAll(".animation")) {
  const [canvas, button, slider, label, payload] = ["canvas", "button", "input", "output", "script"]
    .map((tag) => figure.querySelector(tag));
  const animation = JSON.parse(payload.textContent);
  let timer = null;

  const showFrame = (index) => {
    slider.value = index;
    label.textContent = `frame ${animation.frames[index].number}`;
    drawFrame(canvas, animation, animation.frames[index]);
  };
  const advanceFrame = () => showFrame((slider.valueAsNumber + 1) % animation.frames.length);
  const setPlaying = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(advanceFrame, MILLISECONDS_PER_FRAME) : null;
    button.textContent = playing ? "Pause" : "Play";
  };

  canvas.width = animation.width;
  canvas.height = animation.height;
  slider.max = animation.frames.length - 1;
  button.onclick = () => setPlaying(timer === null);
  slider.oninput = () => {
    setPlaying(false);
    showFrame(slider.valueAsNumber);
  };
  showFrame(0);
}
