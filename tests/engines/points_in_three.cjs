// Plays a .glb in three.js, and prints as JSON where the corners of all its triangles are at each of some times.
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

const beside = (file) => import(pathToFileURL(path.join(path.dirname(require.resolve("three")), file)));

async function main() {
  const THREE = await beside("three.module.js");
  const { GLTFLoader } = await beside("../examples/jsm/loaders/GLTFLoader.js");
  const loader = new GLTFLoader();
  loader.register(() => ({ name: "no pictures", loadTexture: async () => new THREE.Texture() }));
  const { scene, animations } = await loader.parseAsync(new Uint8Array(fs.readFileSync(process.argv[2])).buffer, "");
  const mixer = new THREE.AnimationMixer(scene);
  mixer.clipAction(animations[0]).setLoop(THREE.LoopOnce).play().clampWhenFinished = true;
  const shown = JSON.parse(process.argv[3]).map((time) => {
    mixer.setTime(time);
    scene.updateMatrixWorld(true);
    const points = [];
    scene.traverse((mesh) => {
      if (!mesh.isMesh) return;
      const { index, attributes } = mesh.geometry;
      for (const at of new Set(index ? index.array : Array(attributes.position.count).keys())) {
        points.push([...mesh.getVertexPosition(at, new THREE.Vector3()).applyMatrix4(mesh.matrixWorld)]);
      }
    });
    return points;
  });
  process.stdout.write(JSON.stringify(shown));
}

main();
