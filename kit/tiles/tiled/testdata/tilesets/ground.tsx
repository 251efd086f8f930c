<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="ground" tilewidth="16" tileheight="16" tilecount="4" columns="2">
 <image source="ground.png" width="32" height="32"/>
 <tile id="1" type="Wall">
  <properties>
   <property name="height" type="int" value="3"/>
  </properties>
 </tile>
</tileset>
