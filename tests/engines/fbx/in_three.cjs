// Plays FBX or binary glTF files with three.js, and prints what it shows as JSON. readers.py describes both sides.
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

// Only `require` looks on NODE_PATH, and the loaders are modules.
const beside = (file) => import(pathToFileURL(path.join(path.dirname(require.resolve("three")), file)));

async function main() {
  const THREE = await beside("three.module.js");
  const { FBXLoader } = await beside("../examples/jsm/loaders/FBXLoader.js");
  const { GLTFLoader } = await beside("../examples/jsm/loaders/GLTFLoader.js");
  THREE.TextureLoader.prototype.load = () => new THREE.Texture();

  async function load(file) {
    const bytes = new Uint8Array(fs.readFileSync(file)).buffer;
    if (file.endsWith(".fbx")) {
      const model = new FBXLoader().parse(bytes, "");
      const scene = new THREE.Group().add(model);
      scene.scale.setScalar(model.userData.unitScaleFactor / 100);
      return { scene, animations: model.animations };
    }
    const loader = new GLTFLoader();
    loader.register(() => ({ name: "no pictures", loadTexture: async () => new THREE.Texture() }));
    return loader.parseAsync(bytes, "");
  }

  function verticesOf(scene) {
    const vertices = [];
    scene.traverse((mesh) => {
      if (!mesh.isMesh) return;
      const { index, attributes } = mesh.geometry;
      for (const at of new Set(index?.array ?? Array(attributes.position.count).keys())) {
        vertices.push([...mesh.getVertexPosition(at, new THREE.Vector3()).applyMatrix4(mesh.matrixWorld)]);
      }
    });
    return vertices;
  }

  function play(scene, clip, times) {
    const mixer = new THREE.AnimationMixer(scene);
    mixer.clipAction(clip).setLoop(THREE.LoopOnce).play().clampWhenFinished = true;
    const shown = { seconds: clip.duration, places: {}, shapes: {} };
    times.forEach((time, at) => {
      mixer.setTime(time);
      scene.updateMatrixWorld(true);
      scene.traverse((node) => {
        const name = node.userData.originalName ?? node.userData.name;
        if (name !== undefined) (shown.places[name] ??= [])[at] = [...node.getWorldPosition(new THREE.Vector3())];
        for (const [shape, target] of Object.entries(node.morphTargetDictionary ?? {})) {
          (shown.shapes[shape] ??= [])[at] = node.morphTargetInfluences[target];
        }
      });
    });
    shown.vertices = verticesOf(scene);
    mixer.stopAllAction();
    return shown;
  }

  const results = [];
  for (const { file, times, on } of JSON.parse(process.argv[2])) {
    const own = await load(file);
    const { scene } = on ? await load(on) : own;
    results.push({ clips: Object.fromEntries(own.animations.map((clip) => [clip.name, play(scene, clip, times)])) });
  }
  process.stdout.write(JSON.stringify(results));
}

main();
